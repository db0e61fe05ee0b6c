# SPDX-License-Identifier: MIT
"""Laying out products in the guest's RAM for guest/jobs/matmul.c."""

import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..build import guest
from . import jobs
from .machine import Ram
from ..options import KERNELS, Options
from ..report import Failure

PRODUCT_T = struct.Struct("<15I")
GUARD_BYTES = 64 << 10

# Ten times and more what a slow host takes, in seconds for each 4x4x4 piece of a product.
PIECE_SECONDS = {"auto": 1e-5, "v1": 6e-5, "v2": 6e-5, "sw": 2e-5, "user": 2e-4}
NO_MULTIPLIER_SLOWDOWN = 25
TRACE_SLOWDOWN = 5
START_SECONDS = 20


@dataclass(frozen=True)
class Product:
    kernel: str  # one of KERNELS, or "user"
    a: NDArray[np.int8]
    b: NDArray[np.int8]
    misalignment: int = 0  # bytes by which A and B start past a word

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

    def expected(self) -> NDArray[np.int32]:
        """Doubles hold these sums exactly, and NumPy multiplies them far faster than integers."""
        c: NDArray[np.float64] = self.a.astype(np.float64) @ self.b.astype(np.float64)
        return c.astype(np.int64).astype(np.int32)


def time_allowed(products: list[Product], options: Options) -> float:
    total = 0.0
    for product in products:
        m, n, k = (size // 4 + 1 for size in product.shape)
        slow = product.kernel in ("sw", "user") and options.isa == "rv32i"
        total += m * n * k * PIECE_SECONDS[product.kernel] * (NO_MULTIPLIER_SLOWDOWN if slow else 1)
    return START_SECONDS + round(total * (TRACE_SLOWDOWN if options.trace else 1))


@dataclass(frozen=True)
class Place:
    """The addresses of one product: all of it, with any guards, and each matrix."""

    start: int
    a: int
    b: int
    c: int
    end: int


class Job:
    """A list of products in RAM. A user's kernel gets random guard words round every matrix and in
    C, and the guest reports all of that memory the moment that the kernel returns."""

    def __init__(self, products: list[Product], options: Options, folder: Path) -> None:
        table = jobs.job_address(options)
        self._next = table + 4 + PRODUCT_T.size * len(products)
        self.places = [self._place(product) for product in products]
        self.contents = [self._fill(*pair, options.seed) for pair in zip(products, self.places)]

        scratch_size = max(product.scratch_bytes for product in products)
        if options.board:
            if self._next > guest.BOARD_RAM_END:
                raise Failure("bad-input", f"{products[-1].name} needs {self._next - table:,} "
                              f"bytes, and --board has {guest.BOARD_RAM_END - table:,} to spare")
            scratch_size = min(scratch_size, max(guest.BOARD_RAM_END - self._next - 16, 0))
        scratch = self._take(scratch_size)

        self.ram = Ram(folder, self._next)
        entries = [struct.pack("<I", len(products))]
        for product, place, contents in zip(products, self.places, self.contents):
            m, n, k = product.shape
            user = product.kernel == "user"
            self.ram.write(place.start, contents)
            entries.append(PRODUCT_T.pack(
                0 if user else KERNELS.index(product.kernel), m, n, k, place.a, k, place.b, n,
                place.c, n, 0, scratch, scratch_size, place.start, len(contents) if user else 0))
        self.ram.write(table, b"".join(entries))

    def _take(self, size: int) -> int:
        address = self._next + -self._next % 16
        self._next = address + size
        return address

    def _place(self, product: Product) -> Place:
        # The extra is for a kernel that rounds M up to the next 8 rows, however long they are.
        guard = GUARD_BYTES + 32 * product.shape[1] if product.kernel == "user" else 0
        shift = product.misalignment
        start = self._take(guard)
        a = self._take(shift + product.a.size + guard) + shift
        b = self._take(shift + product.b.size + guard) + shift
        return Place(start, a, b, self._take(product.c_bytes + guard), self._next)

    @staticmethod
    def _fill(product: Product, place: Place, seed: int) -> bytes:
        if product.kernel == "user":
            contents = bytearray(np.random.default_rng(seed).bytes(place.end - place.start))
        else:
            contents = bytearray(place.c - place.start)
        for address, matrix in [(place.a, product.a), (place.b, product.b)]:
            contents[address - place.start:address - place.start + matrix.size] = matrix.tobytes()
        return bytes(contents)

    def result(self, index: int, product: Product) -> NDArray[np.int32]:
        data = self.ram.read(self.places[index].c, product.c_bytes)
        return np.frombuffer(data, np.dtype("<i4")).reshape(product.shape[:2])
