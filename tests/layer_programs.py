# SPDX-License-Identifier: MIT
"""Programs made of many unrelated layers, whose inputs are constants."""

import subprocess

import numpy as np
from helpers import ROOT

from npurun.network import tables
from npurun.network.generate import Network
from npurun.network.operators import SUPPORTED
from npurun.network.tflite import Tensor


def tensor(shape, scales, zero_point=0, data=None):
    return Tensor("t", tuple(map(int, shape)), "int8" if data is None else data.dtype.name,
                  None if data is None else data.ravel().view(np.uint8),
                  np.array(scales, np.float32), np.full(len(scales), zero_point), 0, False)


def write_program(folder, operators, on_npu, table_bytes=1 << 20):
    """One program for all the operators. Its output is theirs, one after another."""
    layers = [SUPPORTED[operator.name][0](operator, on_npu) for operator in operators]
    tables.choose((table for layer in layers for table in layer.tables()), table_bytes)
    ends = np.cumsum([0] + [layer.output.size for layer in layers]).tolist()
    unused, result = tensor([1], [1]), tensor([ends[-1]], [1])
    offsets = {layer.output: start for layer, start in zip(layers, ends)}
    network = Network(unused, result, layers, offsets | {unused: 0, result: 0}, ends[-1])
    for name, text in network.sources(np.zeros(1, np.int8)).items():
        (folder / name).write_text(text)


def run_on_host(folder, operators, on_npu, **options):
    write_program(folder, operators, on_npu, **options)
    subprocess.run(["cc", "-fsanitize=address,undefined", f"-I{ROOT}/guest/nn",
                    f"-I{ROOT}/guest/driver", "model.c", ROOT / "build/tests/libhost.a",
                    "-lcmocka"], cwd=folder, check=True)
    return np.frombuffer(subprocess.check_output(folder / "a.out", input=b"\0"), np.int8)


def assert_same(folder, operators, outputs):
    """As the plain loops give, which test_infer.py holds to TensorFlow Lite."""
    expected = run_on_host(folder, operators, False)
    assert len(np.unique(expected)) > 100
    assert np.array_equal(outputs, expected)
