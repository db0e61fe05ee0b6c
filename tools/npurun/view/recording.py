# SPDX-License-Identifier: MIT
"""One window of a trace, as npu-record played it. Cycles count from the window's start."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import events, paths
from ..depths import BUFFERS
from ..emulator.host_tools import depths_option, play
from ..formats import files
from ..report import Failure, Json

# Cycles in which the bus or an engine is at work. Idle ones cost nothing.
MOST_CYCLES = 1_000_000
CHANGE = np.dtype([(name, "u4") for name in ("cycle", "signal", "value")])
ACCESS = np.dtype([(name, "u4") for name in ("cycle", "ack", "offset", "value", "write", "hangs")])


@dataclass
class Named:
    """One product that the guest named, and the results that were read for it."""

    cycle: int
    m: int
    n: int
    k: int
    data: dict[str, bytes] = field(default_factory=dict)  # empty if it is too large to show
    results: list[tuple[int, int, int]] = field(default_factory=list)  # cycle, index, value
    guessed: bool = False


@dataclass
class Recording:
    name: str
    start: int
    length: int
    cut_short: bool
    changes: NDArray[Any]
    accesses: NDArray[Any]
    finding_count: int
    signals: dict[str, range] = field(default_factory=dict)
    ldtiles: list[events.Ldtile] = field(default_factory=list)
    tmuls: list[events.Tmul] = field(default_factory=list)
    resets: list[int] = field(default_factory=list)
    findings: list[Json] = field(default_factory=list)
    products: list[Named] = field(default_factory=list)
    notes: list[tuple[int, str]] = field(default_factory=list)

    def add_signal(self, name: str, count: int) -> range:
        first = sum(map(len, self.signals.values()))
        self.signals[name] = range(first, first + count)
        return self.signals[name]

    @property
    def depths(self) -> dict[str, int]:
        return {buffer: len(self.signals[f"{buffer}_known"]) for buffer in BUFFERS}

    def limit_advice(self) -> str:
        return (f"{self.name} is past the limit of {MOST_CYCLES:,} busy cycles; choose a window "
                f"with --from and --to, such as --from {self.start} "
                f"--to {self.start + self.length - 1}")

    def add(self, event: object) -> None:
        match event:
            case events.Signal(name, words):
                self.add_signal(name, words)
            case events.Note(note):
                cycle, _, text = note.replace("\t", " ").partition(" ")
                if cycle.isascii() and cycle.isdigit():
                    self.notes.append((int(cycle) - self.start, text))
            case events.Product(at, m, n, k):
                self.products.append(Named(at - self.start, m, n, k))
            case events.Operands(a, b):
                self.products[-1].data = {"a": bytes.fromhex(a), "b": bytes.fromhex(b)}
            case events.Finding(kind, level, at, what, board, remedy):
                self.findings.append({"cycle": at - self.start, "kind": kind, "level": level,
                                      "what": what, "board": board, "remedy": remedy})
            case events.Reset(at) if at >= self.start:
                self.resets.append(at - self.start)
            case events.Ldtile(at, last_busy):
                self.ldtiles.append(replace(event, cycle=at - self.start,
                                            last_busy=last_busy - self.start))
            case events.Tmul(at, last_busy):
                self.tmuls.append(replace(event, cycle=at - self.start,
                                          last_busy=last_busy - self.start))


def record(trace: Path, name: str, first: int | None, last: int | None,
           depths: dict[str, int] | None = None) -> Recording:
    with files.private_folder() as folder:
        outputs = [folder / "changes", folder / "accesses"]
        window = [first or 0, 2**62 if last is None else last, MOST_CYCLES]
        *reported, end = play(trace, [paths.RECORD, depths_option(depths or {}),
                                      *map(str, window), *outputs])
        changes, accesses = np.fromfile(outputs[0], CHANGE), np.fromfile(outputs[1], ACCESS)
    assert isinstance(end, events.Window)
    for event in reported:
        if isinstance(event, events.Mismatch):
            raise Failure("bad-input", f"{name}:{event.line}: the trace differs from the model "
                          "here; replay shows how, and --to can end the window before it")
    if end.last < end.first or not (len(changes) or len(accesses)):
        place = " in that window" if first or last is not None else ""
        raise Failure("bad-input", f"{name} has no use of the NPU to show{place}")
    recording = Recording(name, end.first, end.last - end.first + 1, end.cut_short, changes,
                          accesses, end.findings)
    for event in reported:
        recording.add(event)
    return recording
