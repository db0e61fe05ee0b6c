# SPDX-License-Identifier: MIT
"""Host time of 512x512x512, beside a device that does nothing and beside QEMU without our patches,
and what a described CPU adds to it."""

from ..emulator import cpus
from ..report import Json, table
from ..settings import Build, Machine, Setup
from .common import fastest_of_each
from .cycles import LARGE

# The test finisher ignores whatever a kernel writes, and reads as an NPU that is never busy.
IDLE_DEVICE = "-DNPU_BASE=0x100000u"

# Each description, with the most host time that it should take, as a multiple of the default's.
TARGETS = {"pipeline": 1.5, "pipeline-caches": 4}
# One kernel that keeps the bus busy, and one that uses only the CPU.
PRODUCTS = {"npu_gemm": ("auto", LARGE), "sw": ("sw", (384, 384, 384))}
ROUNDS = 5


def _described_cpus() -> list[Json]:
    setups = {name: (Setup(Machine(cpu=cpus.described_cpu(name))), True) for name in TARGETS}
    results = []
    rows = [["product", "CPU", "seconds", "over ideal", "target"]]
    for name, (kernel, shape) in PRODUCTS.items():
        runs = fastest_of_each(shape, {"ideal": (Setup(), True), **setups}, kernel, ROUNDS)
        label = f"{name} at {'x'.join(map(str, shape))}"
        for cpu, run in runs.items():
            ratio = run.seconds / runs["ideal"].seconds
            results.append({"product": label, "cpu": cpu, "seconds": run.seconds, "ratio": ratio,
                            "target": TARGETS.get(cpu)})
            rows.append([label, cpu, f"{run.seconds:.3f}", f"{ratio:.2f}",
                         str(TARGETS.get(cpu, ""))])
    print(f"\nHost time with a described CPU, on rv32im\n{table(rows, text_columns=2)}")
    return results


def measure() -> Json:
    runs = fastest_of_each(LARGE, {
        "npu": (Setup(), True),
        "idle_device": (Setup(build=Build(cflags=(IDLE_DEVICE,))), False),
        "indirect": (Setup(Machine(direct_mmio=False)), True),
        "unpatched": (Setup(Machine(learn_io=False, direct_mmio=False)), True),
    })
    npu = runs["npu"]
    labels = ["the NPU, checker on", "a device that does nothing",
              "the NPU, without the direct path", "the same, with rewinding"]
    rows = [["512x512x512 on", "seconds", "ns/access"]]
    rows += [[label, f"{run.seconds:.3f}", f"{1e9 * run.seconds / npu.accesses:.0f}"]
             for label, run in zip(labels, runs.values())]
    access_cost = npu.seconds / runs["idle_device"].seconds
    patch_gain = runs["unpatched"].seconds / npu.seconds
    print(f"Host time\n{table(rows)}\nAn NPU access costs {access_cost:.2f} times an idle one "
          f"(target 0.6), and the two patches make it {patch_gain:.2f} times as fast.")
    return {"seconds": {name: run.seconds for name, run in runs.items()},
            "accesses": npu.accesses, "access_cost": access_cost, "patch_gain": patch_gain,
            "described_cpus": _described_cpus()}
