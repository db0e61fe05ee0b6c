# SPDX-License-Identifier: MIT
"""Host time of 512x512x512, beside a device that does nothing and beside QEMU's rewinding."""

from ..report import Json, table
from ..settings import Build, Machine, Setup
from .common import fastest_of_each
from .cycles import LARGE

# The test finisher ignores whatever a kernel writes, and reads as an NPU that is never busy.
IDLE_DEVICE = "-DNPU_BASE=0x100000u"


def measure() -> Json:
    runs = fastest_of_each(LARGE, {
        "npu": (Setup(), True),
        "idle_device": (Setup(build=Build(cflags=(IDLE_DEVICE,))), False),
        "unpatched": (Setup(Machine(learn_io=False)), True),
    })
    npu = runs["npu"]
    labels = ["the NPU, checker on", "a device that does nothing", "the NPU, with rewinding"]
    rows = [["512x512x512 on", "seconds", "ns/access"]]
    rows += [[label, f"{run.seconds:.3f}", f"{1e9 * run.seconds / npu.accesses:.0f}"]
             for label, run in zip(labels, runs.values())]
    access_cost = npu.seconds / runs["idle_device"].seconds
    patch_gain = runs["unpatched"].seconds / npu.seconds
    print(f"Host time\n{table(rows)}\nAn NPU access costs {access_cost:.2f} times an idle one, and "
          f"not rewinding is {patch_gain:.2f} times as fast.")
    return {"seconds": {name: run.seconds for name, run in runs.items()},
            "accesses": npu.accesses, "access_cost": access_cost, "patch_gain": patch_gain}
