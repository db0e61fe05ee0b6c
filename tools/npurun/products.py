# SPDX-License-Identifier: MIT
"""Laying out products in the guest's RAM for guest/jobs/matmul.c."""

import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from . import guest, jobs
from .machine import Ram
from .options import Options
from .report import Failure

KERNEL_NUMBERS = {"auto": 0, "v1": 1, "v2": 2, "sw": 3, "user": 4}
PRODUCT_T = struct.Struct("<15I")
GUARD_WORDS = 256

# Ten times and more what a slow host takes, in seconds for each 4x4x4 piece of a product.
PIECE_SECONDS = {"auto": 1e-5, "v1": 6e-5, "v2": 6e-5, "sw": 2e-5, "user": 2e-4}
NO_MULTIPLIER_SLOWDOWN = 25
START_SECONDS = 20


@dataclass(frozen=True)
class Product:
    kernel: str
    a: NDArray[np.int8]
    b: NDArray[np.int8]

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.a.shape[0], self.b.shape[1], self.a.shape[1]

    @property
    def name(self) -> str:
        return "x".join(map(str, self.shape))

    @property
    def c_bytes(self) -> int:
        return 4 * self.a.shape[0] * self.b.shape[1]

    @property
    def scratch_bytes(self) -> int:
        """No less than npu_gemm_scratch_size(): all of B and the tallest panel of A, padded."""
        _, n, k = self.shape
        return (k + 3) * (n + 3 + 32) + 3 if self.kernel == "auto" else 0


def time_allowed(products: list[Product], options: Options) -> float:
    total = 0.0
    for product in products:
        m, n, k = (size // 4 + 1 for size in product.shape)
        slow = product.kernel in ("sw", "user") and options.isa == "rv32i"
        total += m * n * k * PIECE_SECONDS[product.kernel] * (NO_MULTIPLIER_SLOWDOWN if slow else 1)
    return START_SECONDS + round(total * (5 if options.trace else 1))


class Job:
    """A list of products in RAM. With `fillings`, each C lies between guard words, starts as that
    product's filling, and is reported with its guards as soon as the kernel returns."""

    def __init__(self, products: list[Product], options: Options, folder: Path,
                 fillings: list[bytes] | None = None) -> None:
        start = jobs.job_address(options)
        guard = 4 * GUARD_WORDS if fillings else 0
        self._next = start + 4 + PRODUCT_T.size * len(products)
        places = [(self._take(p.a.size), self._take(p.b.size), self._take(p.c_bytes + 2 * guard))
                  for p in products]
        self.c_addresses = [c + guard for _, _, c in places]

        scratch_size = max(product.scratch_bytes for product in products)
        if options.board:
            if self._next > guest.BOARD_RAM_END:
                raise Failure("bad-input", f"{products[-1].name} needs {self._next - start:,} "
                              f"bytes, and --board has {guest.BOARD_RAM_END - start:,} to spare")
            scratch_size = min(scratch_size, max(guest.BOARD_RAM_END - self._next - 16, 0))
        scratch = self._take(scratch_size)

        self.ram = Ram(folder, self._next)
        table = [struct.pack("<I", len(products))]
        for index, (product, (a, b, c)) in enumerate(zip(products, places)):
            m, n, k = product.shape
            self.ram.write(a, product.a.tobytes())
            self.ram.write(b, product.b.tobytes())
            filling = fillings[index] if fillings else b""
            self.ram.write(c, filling)
            table.append(PRODUCT_T.pack(KERNEL_NUMBERS[product.kernel], m, n, k, a, k, b, n,
                                        c + guard, n, 0, scratch, scratch_size, c, len(filling)))
        self.ram.write(start, b"".join(table))

    def _take(self, size: int) -> int:
        address = self._next + -self._next % 16
        self._next = address + size
        return address
