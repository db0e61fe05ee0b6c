# SPDX-License-Identifier: MIT
"""Ceilings on modelled cycles, and that the kernel is right on any CPU."""

import itertools
import re

import pytest
from helpers import EXAMPLES, ROOT, product, random_operands

from npurun.jobs import products
from npurun.jobs.layout import Product
from npurun.settings import Setup


def cycles_of(shapes, kernels):
    """One run for them all. Returns a list with the kernels' cycles for each shape."""
    wanted = [Product(kernel, *random_operands(*shape)) for shape in shapes for kernel in kernels]
    outcome, calls = products.multiply(wanted, Setup())
    assert outcome.ending.status == 0 and outcome.findings == []
    for one, call in zip(wanted, calls, strict=True):
        assert (call.c == product(one.a, one.b)).all(), one.name
    cycles = [call.counters["cycles"] for call in calls]
    return [cycles[i:i + len(kernels)] for i in range(0, len(cycles), len(kernels))]


def test_square_products(multiply):
    large = multiply((512, 512, 512))["cycles"]
    assert large <= 22_000_000
    assert multiply((64, 64, 64))["cycles"] <= 62_000
    assert multiply((509, 510, 511))["cycles"] <= 1.3 * large
    assert multiply((512, 512, 512), "--isa", "rv32i")["cycles"] <= 1.03 * large


def test_thin_products_beat_the_other_kernels():
    shapes = [(512, 1, 512), (1, 512, 512), (512, 512, 4), (4, 4, 4096), (196, 24, 27),
              (511, 1, 511), (1, 511, 511), (2, 300, 700), (700, 3, 129), (512, 512, 1),
              (512, 4, 4), (4, 512, 4), (3, 5, 4095)]
    results = cycles_of(shapes, ["auto", "sw", "v1", "v2"])
    for shape, (auto, sw, v1, v2) in zip(shapes, results):
        assert 2 * auto <= sw and auto <= min(v1, v2), shape


def test_no_shape_from_4x4x4_up_is_slower_than_sw():
    shapes = list(itertools.product([4, 5, 6, 7, 8, 9, 13, 17, 21, 33, 37, 65, 129], repeat=3))
    for shape, (auto, sw) in zip(shapes, cycles_of(shapes, ["auto", "sw"])):
        assert auto <= sw, shape


@pytest.mark.parametrize("cflags", ["-O0", "-Os", "-O2", "-O2 -DNPU_GEMM_POLL"])
def test_the_kernel_is_right_on_any_cpu(multiply, cflags):
    for cpi, shape in itertools.product([1, 2, 3, 7], [(64, 64, 64), (77, 43, 70), (70, 9, 6)]):
        multiply(shape, "--cpi", cpi, "--cflags", cflags)


def test_the_polling_build_polls_before_every_command(multiply):
    report = multiply((64, 64, 64), "--cflags=-DNPU_GEMM_POLL")
    assert report["reads"] - 64 * 64 >= report["ldtile"] + report["tmul"]


def test_the_steps_make_the_documented_writes_and_each_saves_cycles(npu):
    result = npu("exec", EXAMPLES / "steps.c")
    documented = re.findall(r"^\| `(\w+)` \|[^|]*\| ([\d,]+) \|",
                            (ROOT / "docs/gemm.md").read_text(), re.M)
    regions = result.report["regions"]
    assert result.status == 0 and result.report["findings"] == []
    assert [(region["name"], f"{region['writes']:,}") for region in regions] == documented
    assert all(a["cycles"] > b["cycles"] for a, b in zip(regions, regions[1:]))
