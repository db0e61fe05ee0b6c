# SPDX-License-Identifier: MIT
"""Which parts of the named matrices are in the NPU at each moment.

npu-record recognises the blocks when a TMUL uses them. This file dates them back to when they were
written, and follows the sums to where they are read.
"""

import bisect
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..definitions import HARDWARE
from ..events import Ldtile, Tmul
from .recording import Named, Recording

L0A, L0B, L0C = (HARDWARE[f"NPU_{name}"] for name in ("L0A", "L0B", "L0C"))
MOST_PRODUCTS = 64

Pair = tuple[int, int]


def named_products(recording: Recording) -> list[Named]:
    products = recording.products
    # Of those named before the window, only the last can still be running.
    first = max(sum(product.cycle <= 0 for product in products) - 1, 0)
    return [one for one in products[first:] if one.cycle < recording.length][:MOST_PRODUCTS]


def _code(pair: Pair | None) -> int:
    return 1 << 31 | pair[0] << 16 | pair[1] if pair else 0


class Tracker:
    """Follows the accesses, and adds signals that say where each buffer row's contents are from."""

    def __init__(self, recording: Recording) -> None:
        self._depths = recording.depths
        self._signals = {name: recording.add_signal(name + "_origin", count)
                         for name, count in {**self._depths, "weights": 1}.items()}
        self.changes: list[list[int]] = []
        # The latest change of each signal. What a row was is known only once a TMUL uses it.
        self._latest: dict[int, list[int]] = {}
        self._loaded_from: list[list[int] | None] = []
        self._known: dict[int, Pair | None] = {}
        self.product: Named | None = None

    def _set(self, signal: int, cycle: int, pair: Pair | None = None) -> None:
        self._latest[signal] = [max(cycle, 0), signal, _code(pair)]
        self._known[signal] = pair
        self.changes.append(self._latest[signal])

    def _learn(self, signal: int, pair: Pair | None) -> None:
        if signal not in self._latest:
            self._set(signal, 0)
        self._latest[signal][2] = _code(pair)
        self._known[signal] = pair

    def begin(self, product: Named) -> None:
        self.product = product if product.data else None
        for signal in list(self._latest):
            self._set(signal, max(product.cycle, self._latest[signal][0]))

    def _rows(self, buffer: str, base: int, count: int) -> list[int]:
        return [self._signals[buffer][(base + i) % self._depths[buffer]] for i in range(count)]

    def ldtile(self, ldtile: Ldtile) -> None:
        self._set(self._signals["weights"][0], ldtile.last_busy + 1)
        self._loaded_from = list(map(self._latest.get, self._rows("l0b", ldtile.b_base, 4)))

    def tmul(self, tmul: Tmul) -> None:
        assert self.product
        self.product.guessed |= tmul.guessed
        l0a = self._rows("l0a", tmul.a_base, tmul.rows)
        l0c = self._rows("l0c", tmul.c_base, tmul.rows)
        if tmul.a_rows:
            self._learn(self._signals["weights"][0], (tmul.step, tmul.tile))
            for k, change in enumerate(self._loaded_from):
                if change:
                    change[2] = _code((4 * tmul.step + k, tmul.tile))
        for row, held, summed in zip(tmul.a_rows or [None] * tmul.rows, l0a, l0c):
            pair = None
            if row is not None:
                self._learn(held, (row, tmul.step))
                pair = (row, tmul.tile)
            if pair != self._known.get(summed):
                self._set(summed, tmul.cycle, pair)

    def access(self, cycle: int, ack: int, offset: int, value: int, write: int) -> None:
        assert self.product
        buffer, start = ("l0a", L0A) if offset < L0B else ("l0b", L0B)
        if write and start <= offset < start + 4 * self._depths[buffer]:
            self._set(self._signals[buffer][(offset - start) // 4], cycle + 1)
        elif not write and L0C <= offset < L0C + 16 * self._depths["l0c"]:
            row, lane = divmod((offset - L0C) // 4, 4)
            product = self.product
            pair = self._known.get(self._signals["l0c"][row])
            if pair and 4 * pair[1] + lane < product.n:
                product.results.append((ack, pair[0] * product.n + 4 * pair[1] + lane, value))


def trace_origins(recording: Recording, products: list[Named]) -> NDArray[Any]:
    """The changes of the new signals. Also fills in the products' results."""
    tracker = Tracker(recording)
    ldtiles = {ldtile.cycle: ldtile for ldtile in recording.ldtiles}
    tmuls = {tmul.cycle: tmul for tmul in recording.tmuls}
    starts = [product.cycle for product in recording.products]
    begun = 0
    for cycle, ack, offset, value, write, _ in recording.accesses.tolist() if products else []:
        if (due := bisect.bisect_right(starts, cycle)) > begun:
            if starts[due - 1] > products[-1].cycle:
                break  # the page has no room for more products
            tracker.begin(recording.products[due - 1])
            begun = due
        if tracker.product:
            tracker.access(cycle, ack, offset, value, write)
            if cycle in tmuls:
                tracker.tmul(tmuls[cycle])
            if cycle in ldtiles:
                tracker.ldtile(ldtiles[cycle])
    return np.array([tuple(change) for change in tracker.changes], recording.changes.dtype)
