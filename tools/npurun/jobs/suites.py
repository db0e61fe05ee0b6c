# SPDX-License-Identifier: MIT
"""Running the suites of guest/suites, which print TAP."""

import re
import struct
from collections.abc import Sequence

from .. import paths
from ..diagnose.outcome import run_program
from ..emulator import console
from ..emulator.command_line import Program
from ..emulator.ram import Ram
from ..formats import files
from ..report import Failure, Report, say
from ..settings import Setup
from . import guests

SECONDS = 300


def _chosen_bits(names: Sequence[str]) -> int:
    listing = (paths.GUEST / "suites" / "suites.def").read_text()
    known = re.findall(r"^SUITE\((\w+),", listing, re.MULTILINE)
    for name in names:
        if name not in known:
            raise Failure("usage", f"there is no suite '{name}'; choose from {', '.join(known)}")
    return sum(1 << known.index(name) for name in set(names))


def run_suites(names: Sequence[str], setup: Setup, report: Report) -> None:
    """With no names, all of them."""
    chosen = _chosen_bits(names)
    elf = guests.suite_program(setup)
    tap = bytearray()

    def show_and_keep(data: bytes) -> None:
        console.to_stdout(data)
        tap.extend(data)

    with files.private_folder() as folder:
        ram = Ram(folder)
        ram.write(guests.suite_input(setup.machine), struct.pack("<I", chosen))
        run_program(Program(elf, elf, ram), setup, seconds=SECONDS,
                    output=show_and_keep).fill(report)

    results = re.findall(r"^(ok|not ok) \d+ - (.*)$", tap.decode(errors="replace"), re.MULTILINE)
    failed = sum(verdict != "ok" for verdict, _ in results)
    report.extra["cases"] = [{"name": name, "passed": verdict == "ok"} for verdict, name in results]
    if report.reason == "exit":
        report.reason = "failed"
    if report.reason in ("ok", "failed"):
        say(f"{len(results) - failed} passed, {failed} failed")
