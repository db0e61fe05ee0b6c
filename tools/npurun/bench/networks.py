# SPDX-License-Identifier: MIT
"""The MLPerf Tiny networks, from the folder that NPU_MODELS names."""

import os
import time
from pathlib import Path

import numpy as np

from ..cycle_text import cpu_label
from ..network import inference
from ..report import Failure, Json, Report, table
from ..settings import Machine, Setup

NAMES = ("anomaly", "keyword", "wake-words", "resnet8")


def _run(folder: Path, name: str, on_npu: bool) -> tuple[Report, float]:
    """One sample, checked against the recorded output. The time is that of a warm run."""
    seconds = []
    for _ in range(2):
        report, start = Report(), time.monotonic()
        network = inference.load(folder / f"{name}.tflite", Machine(), on_npu)
        samples, _shape = inference.read_samples(folder / f"{name}.input.npy", network, Machine())
        results = inference.infer(network, samples[:1], Setup(), report)
        seconds.append(time.monotonic() - start)
    expected = np.load(folder / f"{name}.output.npy")[0].ravel()
    if results is None or not np.array_equal(results[0], expected):
        raise Failure("emulator", f"{name} does not give TensorFlow Lite's output")
    return report, min(seconds)


def measure() -> Json:
    if not os.environ.get("NPU_MODELS"):
        print("Networks: skipped, as NPU_MODELS does not name a folder of MLPerf Tiny's models")
        return {"skipped": True}
    folder = Path(os.environ["NPU_MODELS"])
    networks = []
    by_operator: dict[str, list[float]] = {}
    rows = [["network", "sw", "NPU", "over sw", "host seconds"]]
    for name in NAMES:
        npu, seconds = _run(folder, name, on_npu=True)
        sw, _ = _run(folder, name, on_npu=False)
        cycles = {"sw": sw.counters["cycles"], "auto": npu.counters["cycles"]}
        networks.append({"name": name, **cycles, "seconds": seconds})
        rows.append([name, *(f"{count:,}" for count in cycles.values()),
                     f"{cycles['sw'] / cycles['auto']:.1f}", f"{seconds:.2f}"])
        for slow, fast in zip(sw.extra["layers"], npu.extra["layers"]):
            if fast["npu"]:
                by_operator.setdefault(fast["operator"], []).append(slow["cycles"] / fast["cycles"])
    print(f"Cycles of one inference; {cpu_label(Machine())}\n{table(rows)}")
    for operator, gains in by_operator.items():
        print(f"{operator} is {min(gains):.1f} to {max(gains):.1f} times as fast on the NPU")
    return {"cpu": Machine().cpu.name, "networks": networks, "layer_gains": by_operator}
