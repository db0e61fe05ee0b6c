# SPDX-License-Identifier: MIT
"""Host time of the same products on the model and on RTL: the example, or that of --rtl."""

from .. import paths
from ..depths import Depths
from ..report import Json, table
from ..settings import Design, Machine, Setup
from .common import fastest_of_each

ROUNDS = 3
# The model's cost depends on accesses and the RTL's on cycles, so a kernel that keeps the bus full
# is the model's worst case. v1 is more like a student's.
PRODUCTS = {"npu_gemm": ("auto", (512, 512, 512)), "v1": ("v1", (256, 256, 256))}


def measure(design: Design | None, depths: Depths) -> Json:
    design = design or Design((paths.ROOT / "tools/rtl/example",))
    on_rtl = Setup(Machine(rtl=design, depths=depths))
    setups = {"model": (Setup(Machine(depths=depths)), True), "rtl": (on_rtl, True)}
    products = []
    rows = [["product", "model", "RTL", "RTL/model"]]
    for name, (kernel, shape) in PRODUCTS.items():
        runs = fastest_of_each(shape, setups, kernel, ROUNDS)
        model, rtl = runs["model"].seconds, runs["rtl"].seconds
        label = f"{name} at {'x'.join(map(str, shape))}"
        products.append({"product": label, "model": model, "rtl": rtl, "model_gain": rtl / model})
        rows.append([label, f"{model:.2f}", f"{rtl:.2f}", f"{rtl / model:.1f}"])
    print(f"Host seconds\n{table(rows)}")
    return {"products": products}
