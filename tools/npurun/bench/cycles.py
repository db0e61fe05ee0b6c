# SPDX-License-Identifier: MIT
"""Modelled cycles of each kernel, at cpi 1."""

from ..report import Json, table
from ..settings import Machine, Setup
from .common import measure_product

KERNELS = ("sw", "v1", "v2", "auto")
SHAPES = [(size, size, size) for size in (4, 8, 16, 32, 64, 128, 256, 512)] + [
    (509, 510, 511), (512, 1, 512), (1, 512, 512), (512, 512, 4), (4, 4, 4096), (196, 24, 27)]
LARGE = (512, 512, 512)


def measure() -> Json:
    products = []
    rows = [["MxNxK", "sw", "v1", "v2", "npu_gemm", "MAC/cycle", "over sw", "over v2"]]
    for m, n, k in SHAPES:
        cycles = {kernel: measure_product((m, n, k), kernel).counters["cycles"]
                  for kernel in KERNELS}
        products.append({"m": m, "n": n, "k": k, **cycles})
        rows.append([f"{m}x{n}x{k}", *(f"{count:,}" for count in cycles.values()),
                     *(f"{top / cycles['auto']:.2f}"
                       for top in (m * n * k, cycles["sw"], cycles["v2"]))])
    rv32i = measure_product(LARGE, "auto", Setup(Machine(isa="rv32i"))).counters["cycles"]
    print(f"Cycles on rv32im\n{table(rows)}\nnpu_gemm at 512x512x512 on rv32i: {rv32i:,}")
    return {"products": products, "rv32i_512": rv32i}
