# SPDX-License-Identifier: MIT
"""Running one checked product, and timing it."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..emulator import jobs, machine
from ..formats import files
from ..options import Options
from ..diagnose.outcome import between
from ..emulator.products import Job, Product, time_allowed
from ..report import Failure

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


def measure_product(shape: Shape, kernel: str, options: Options, check: bool = True) -> Measurement:
    m, n, k = shape
    generator = np.random.default_rng(shape)
    product = Product(kernel, generator.integers(-128, 128, (m, k), np.int8),
                      generator.integers(-128, 128, (k, n), np.int8))
    memory = [0]

    def note_memory(pid: int) -> None:
        found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
        memory[0] = max(memory[0], int(found[1]) if found else 0)

    with files.private_folder() as folder:
        job = Job([product], options, folder)
        elf = jobs.matmul_program(options)
        outcome = machine.run(machine.Program(elf, elf), options, folder, ram=job.ram,
                              timeout=time_allowed([product], options), watch=note_memory)
        c = job.result(0, product)
    if outcome.status:
        raise Failure("emulator", f"{kernel} at {product.name} failed: {outcome.message}")
    if check and not np.array_equal(c, product.expected()):
        raise Failure("emulator", f"{kernel} at {product.name} differs from NumPy")
    first, last = outcome.marks
    return Measurement(between(first, last), last["host_time"] - first["host_time"], memory[0])


def fastest_of_each(shape: Shape, setups: dict[str, tuple[Options, bool]],
                    kernel: str = "auto", repeats: int = REPEATS) -> dict[str, Measurement]:
    """Takes turns between the set-ups, so that a busy moment of the host favours none."""
    rounds = [{name: measure_product(shape, kernel, *setup) for name, setup in setups.items()}
              for _ in range(repeats)]
    return {name: min((one[name] for one in rounds), key=lambda run: run.seconds)
            for name in setups}
