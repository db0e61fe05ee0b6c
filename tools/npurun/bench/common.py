# SPDX-License-Identifier: MIT
"""Running one checked product, and timing it."""

import contextlib
import re
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..emulator.qemu import Started
from ..events import Mark
from ..jobs.layout import Product
from ..jobs.products import multiply
from ..report import Failure
from ..settings import Setup

Shape = tuple[int, int, int]
REPEATS = 9


@dataclass(frozen=True)
class Measurement:
    counters: dict[str, int]
    seconds: float
    private_kib: int  # QEMU's own memory at its peak, which leaves out the guest's RAM

    @property
    def accesses(self) -> int:
        return self.counters["reads"] + self.counters["writes"]


class Stopwatch:
    """Notes the time of each mark, and QEMU's peak memory."""

    def __init__(self) -> None:
        self.times: list[float] = []
        self.private_kib = 0

    def __call__(self, event: object) -> None:
        if isinstance(event, Started):
            threading.Thread(target=self._watch_memory, args=[event.pid], daemon=True).start()
        elif isinstance(event, Mark):
            self.times.append(time.monotonic())

    def _watch_memory(self, pid: int) -> None:
        with contextlib.suppress(OSError):  # QEMU has ended
            while found := re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
                self.private_kib = max(self.private_kib, int(found[1]))
                time.sleep(0.02)


def measure_product(shape: Shape, kernel: str, setup: Setup = Setup(), check: bool = True
                    ) -> Measurement:
    m, n, k = shape
    generator = np.random.default_rng(shape)
    product = Product(kernel, generator.integers(-128, 128, (m, k), np.int8),
                      generator.integers(-128, 128, (k, n), np.int8))
    watch = Stopwatch()
    outcome, calls = multiply([product], setup, watch=watch)
    if outcome.ending.status:
        raise Failure("emulator", f"{kernel} at {product.name} failed: {outcome.ending.message}")
    if check and not np.array_equal(calls[0].c, product.expected()):
        raise Failure("emulator", f"{kernel} at {product.name} differs from NumPy")
    return Measurement(calls[0].counters, watch.times[1] - watch.times[0], watch.private_kib)


def fastest_of_each(shape: Shape, setups: dict[str, tuple[Setup, bool]],
                    kernel: str = "auto", repeats: int = REPEATS) -> dict[str, Measurement]:
    """Takes turns between the set-ups, so that a busy moment of the host favours none."""
    rounds = [{name: measure_product(shape, kernel, *setup) for name, setup in setups.items()}
              for _ in range(repeats)]
    return {name: min((one[name] for one in rounds), key=lambda run: run.seconds)
            for name in setups}
