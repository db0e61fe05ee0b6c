# SPDX-License-Identifier: MIT
"""Which parts of the named matrices are in the NPU at each moment.

A kernel may pack and pad its operands, so blocks are recognised by value and not by address. Among
equal blocks, the choice is the first that fits what is known of the L0A rows, the weights and the
sums so far, and that has not been multiplied yet.
"""

import bisect
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..definitions import HARDWARE
from ..events import Tmul
from .recording import Recording

L0A, L0B, L0C = (HARDWARE[f"NPU_{name}"] for name in ("L0A", "L0B", "L0C"))
ROWS = {name: HARDWARE[f"NPU_{name.upper()}_ROWS"] for name in ("l0a", "l0b", "l0c")}
MOST_PRODUCTS = 64
MOST_SIZE = 256
MOST_CANDIDATES = 80

Pair = tuple[int, int]


@dataclass
class Named:
    """One product that the guest named, and the results that were read for it."""

    cycle: int
    m: int
    n: int
    k: int
    data: dict[str, bytearray] = field(default_factory=lambda: defaultdict(bytearray))
    results: list[tuple[int, int, int]] = field(default_factory=list)  # cycle, index, value
    guessed: bool = False

    @property
    def whole(self) -> bool:
        m, n, k = self.m, self.n, self.k
        return (0 < min(m, n, k) and max(m, n, k) <= MOST_SIZE
                and (len(self.data["a"]), len(self.data["b"])) == (m * k, k * n))


def named_products(recording: Recording) -> list[Named]:
    products: list[Named] = []
    for cycle, text in recording.notes:
        word, _, rest = text.partition(" ")
        try:
            if word == "matrices":
                m, n, k = map(int, rest.split())
                products.append(Named(cycle, m, n, k))
            elif word in ("a", "b") and products:
                products[-1].data[word] += bytes.fromhex(rest)
        except ValueError:
            continue  # only a comment that looks like a note
    # Of those named before the window, only the last can still be running.
    first = max(sum(product.cycle <= 0 for product in products) - 1, 0)
    return [one for one in products[first:] if one.cycle < recording.length][:MOST_PRODUCTS]


def _words(data: bytearray, rows: int, columns: int) -> list[list[int]]:
    matrix = np.frombuffer(data, np.uint8).reshape(rows, columns)
    words: list[list[int]] = np.pad(matrix, [(0, 0), (0, -columns % 4)]).view("<u4").tolist()
    return words


def _mask(elements: int) -> int:
    return (1 << 8 * min(elements, 4)) - 1


class Matcher:
    """Finds blocks of one product. What lies beyond a matrix's edge may be anything."""

    def __init__(self, product: Named) -> None:
        self.product = product
        self._rows_with: dict[Pair, list[int]] = defaultdict(list)
        self._tiles_with: dict[tuple[int, ...], list[Pair]] = defaultdict(list)
        self._used: dict[Pair, set[int]] = defaultdict(set)
        for row, words in enumerate(_words(product.data["a"], product.m, product.k)):
            for step, word in enumerate(words):
                self._rows_with[step, word].append(row)
        b = _words(product.data["b"], product.k, product.n)
        for step in range((product.k + 3) // 4):
            for tile in range(len(b[0])):
                words = [row[tile] for row in b[4 * step:4 * step + 4]]
                self._tiles_with[(_mask(product.n - 4 * tile), *words)].append((step, tile))

    def _tiles_like(self, weights: list[int]) -> list[Pair]:
        keys = {(mask, *(word & mask for word in weights[:depth]))
                for mask in (_mask(4), _mask(self.product.n % 4 or 4))
                for depth in (4, self.product.k % 4 or 4)}
        return sorted(tile for key in keys for tile in self._tiles_with.get(key, []))

    def _rows_for(self, tmul: Tmul, block: Pair, held: list[Pair | None], sums: list[Pair | None]
                  ) -> list[int | None]:
        step, tile = block
        used = self._used[block]
        rows: list[int | None] = []
        for word, in_l0a, in_l0c in zip(tmul.inputs, held, sums):
            alike = self._rows_with.get((step, word & _mask(self.product.k - 4 * step)), [])
            for known, wanted in [(in_l0a, step), (in_l0c, tile)]:
                if known:
                    alike = [known[0]] if known[1] == wanted and known[0] in alike else []
            previous = rows[-1] if rows else None
            fresh = (row for row in alike if row not in used and row not in rows)
            if previous is not None and previous + 1 in alike:
                rows.append(previous + 1)
            else:
                rows.append(next(fresh, alike[0] if len(alike) == 1 else None))
        return rows

    def match(self, tmul: Tmul, loaded: Pair | None, held: list[Pair | None],
              sums: list[Pair | None]) -> tuple[Pair | None, list[int | None]]:
        """The tile of B as (step, tile), and the row of A for each row of the TMUL."""
        blocks = [loaded] if loaded else self._tiles_like(tmul.weights)
        blocks = [(step, tile) for step, tile in blocks if (not held[0] or held[0][1] == step)
                  and (not sums[0] or sums[0][1] == tile)]
        options = []
        for block in blocks[:MOST_CANDIDATES]:
            rows = self._rows_for(tmul, block, held, sums)
            found = [row for row in rows if row is not None]
            if found:
                fresh = len(set(found) - self._used[block])
                # A sum starts at the first step, and kernels finish the upper rows first.
                late = block[0] > 0 and not tmul.acc
                options.append(((late, not fresh, found[0], -len(found), block), rows))
                if fresh == len(rows) and sums[0]:
                    break
        if not options:
            return None, [None] * len(tmul.inputs)
        rank, rows = min(options, key=lambda option: option[0])
        self.product.guessed |= sum(other[3] == rank[3] for other, _ in options) > 1
        self._used[rank[-1]].update(row for row in rows if row is not None)
        return rank[-1], rows


def _code(pair: Pair | None) -> int:
    return 1 << 31 | pair[0] << 16 | pair[1] if pair else 0


class Tracker:
    """Follows the accesses, and adds signals that say where each buffer row's contents are from."""

    def __init__(self, recording: Recording) -> None:
        self._signals = {name: recording.add_signal(name + "_origin", count)
                         for name, count in {**ROWS, "weights": 1}.items()}
        self.changes: list[list[int]] = []
        # The latest change of each signal. What a row was is known only once a TMUL uses it.
        self._latest: dict[int, list[int]] = {}
        self._loaded_from: list[list[int] | None] = []
        self._known: dict[int, Pair | None] = {}
        self.matcher: Matcher | None = None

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
        self.matcher = Matcher(product) if product.whole else None
        for signal in list(self._latest):
            self._set(signal, max(product.cycle, self._latest[signal][0]))

    def ldtile(self, last_busy: int) -> None:
        self._set(self._signals["weights"][0], last_busy + 1)
        self._loaded_from = [self._latest.get(signal) for signal in self._signals["l0b"]]

    def tmul(self, tmul: Tmul) -> None:
        assert self.matcher
        l0a, l0c = ([self._signals[name][(base + i) % ROWS[name]]
                     for i in range(len(tmul.inputs))]
                    for name, base in [("l0a", tmul.a_base), ("l0c", tmul.c_base)])
        weights = self._signals["weights"][0]
        block, rows = self.matcher.match(
            tmul, self._known.get(weights), [self._known.get(signal) for signal in l0a],
            [self._known.get(signal) if tmul.acc else None for signal in l0c])
        if block:
            self._learn(weights, block)
            for change in filter(None, self._loaded_from):
                change[2] = _code(block)
        for row, held, summed in zip(rows, l0a, l0c):
            pair = None
            if block and row is not None:
                self._learn(held, (row, block[0]))
                pair = (row, block[1])
            if pair != self._known.get(summed):
                self._set(summed, tmul.cycle, pair)

    def access(self, cycle: int, ack: int, offset: int, value: int, write: int) -> None:
        assert self.matcher
        if write and L0A <= offset < L0B + 4 * ROWS["l0b"]:
            # The two buffers' signals are consecutive, as their addresses are.
            self._set(self._signals["l0a"][0] + (offset - L0A) // 4, cycle + 1)
        elif not write and L0C <= offset < L0C + 16 * ROWS["l0c"]:
            row, lane = divmod((offset - L0C) // 4, 4)
            product = self.matcher.product
            pair = self._known.get(self._signals["l0c"][row])
            if pair and 4 * pair[1] + lane < product.n:
                product.results.append((ack, pair[0] * product.n + 4 * pair[1] + lane, value))


def trace_origins(recording: Recording, products: list[Named]) -> NDArray[Any]:
    """The changes of the new signals. Also fills in the products' results."""
    tracker = Tracker(recording)
    ldtiles, tmuls = dict(recording.ldtiles), {tmul.cycle: tmul for tmul in recording.tmuls}
    starts = [product.cycle for product in products]
    begun = 0
    for cycle, ack, offset, value, write, _ in recording.accesses.tolist() if products else []:
        if (due := bisect.bisect_right(starts, cycle)) > begun:
            tracker.begin(products[due - 1])
            begun = due
        if tracker.matcher:
            tracker.access(cycle, ack, offset, value, write)
            if cycle in tmuls:
                tracker.tmul(tmuls[cycle])
            if cycle in ldtiles:
                tracker.ldtile(ldtiles[cycle])
    return np.array([tuple(change) for change in tracker.changes], recording.changes.dtype)
