# SPDX-License-Identifier: MIT
"""One window of a trace, as npu-film recorded it. Cycles count from the window's start."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import paths
from ..formats import files
from ..report import Failure, Json
from ..formats.traces import pipe_trace

# Cycles in which the bus or an engine is at work. Idle ones cost nothing.
MOST_CYCLES = 1_000_000
CHANGE = np.dtype([(name, "u4") for name in ("cycle", "signal", "value")])
ACCESS = np.dtype([(name, "u4") for name in ("cycle", "ack", "offset", "value", "write", "hangs")])


class Tmul(NamedTuple):
    cycle: int
    last_busy: int
    a_base: int
    c_base: int
    acc: int
    weights: list[int]
    inputs: list[int]


@dataclass
class Film:
    name: str
    start: int
    length: int
    cut_short: bool
    changes: NDArray[Any]
    accesses: NDArray[Any]
    finding_count: int
    signals: dict[str, range] = field(default_factory=dict)
    ldtiles: list[tuple[int, int]] = field(default_factory=list)
    tmuls: list[Tmul] = field(default_factory=list)
    resets: list[int] = field(default_factory=list)
    findings: list[Json] = field(default_factory=list)
    notes: list[tuple[int, str]] = field(default_factory=list)

    def add_signal(self, name: str, count: int) -> range:
        first = sum(map(len, self.signals.values()))
        self.signals[name] = range(first, first + count)
        return self.signals[name]

    def limit_advice(self) -> str:
        return (f"{self.name} is past the limit of {MOST_CYCLES:,} busy cycles; choose a window "
                f"with --from and --to, such as --from {self.start} "
                f"--to {self.start + self.length - 1}")

    def _add_line(self, tag: str, fields: list[str]) -> None:
        if tag == "signal":
            self.add_signal(fields[0], int(fields[1]))
        elif tag == "note":
            cycle, _, text = " ".join(fields).partition(" ")
            if cycle.isascii() and cycle.isdigit():
                self.notes.append((int(cycle) - self.start, text))
        elif tag == "finding":
            words = dict(zip(["kind", "level", "what", "board", "remedy"], fields[1:]))
            self.findings.append({"cycle": int(fields[0]) - self.start, **words})
        elif tag == "reset" and int(fields[0]) >= self.start:
            self.resets.append(int(fields[0]) - self.start)
        elif tag in ("ldtile", "tmul"):
            numbers = list(map(int, fields))
            cycle_and_end = numbers[0] - self.start, numbers[1] - self.start
            if tag == "ldtile":
                self.ldtiles.append(cycle_and_end)
            else:
                a_base, c_base, acc = numbers[2:5]
                self.tmuls.append(Tmul(*cycle_and_end, a_base, c_base, acc, numbers[5:9],
                                       numbers[9:]))


def record(trace: Path, name: str, first: int | None, last: int | None) -> Film:
    with files.private_folder() as folder:
        outputs = [folder / "changes", folder / "accesses"]
        window = [first or 0, 2**62 if last is None else last, MOST_CYCLES]
        lines = pipe_trace(trace, [paths.FILM, *map(str, window), *outputs])
        changes, accesses = np.fromfile(outputs[0], CHANGE), np.fromfile(outputs[1], ACCESS)
    last_of = {tag: fields for tag, *fields in lines[-4:]}
    if "difference" in last_of:
        raise Failure("bad-input", f"{name}:{last_of['difference'][0]}: the trace differs from the "
                      "model here, which replay can show; --to can end the window before it")
    start, end, cut_short, finding_count = map(int, last_of["window"])
    if end < start or not (len(changes) or len(accesses)):
        place = " in that window" if first or last is not None else ""
        raise Failure("bad-input", f"{name} has no use of the NPU to show{place}")
    film = Film(name, start, end - start + 1, bool(cut_short), changes, accesses, finding_count)
    for tag, *fields in lines:
        film._add_line(tag, fields)
    return film
