# SPDX-License-Identifier: MIT
"""suite: the suites of guest/suites."""

import re
import struct

from .. import paths
from ..emulator import console, jobs, machine
from ..formats import files
from ..options import Options
from ..report import Failure, Report, say

SECONDS = 300


def _chosen_bits(names: list[str]) -> int:
    listing = (paths.GUEST / "suites" / "suites.def").read_text()
    known = re.findall(r"^SUITE\((\w+),", listing, re.MULTILINE)
    for name in names:
        if name not in known:
            raise Failure("usage", f"there is no suite '{name}'; choose from {', '.join(known)}")
    return sum(1 << known.index(name) for name in set(names))


def run(options: Options, report: Report) -> None:
    if options.driver:
        from ..grading.cases import grade  # late, as it needs NumPy

        grade(options, report)
        return
    chosen = _chosen_bits(options.names)
    elf, job_address = jobs.suite_program(options)
    tap = bytearray()

    def show_and_keep(data: bytes) -> None:
        console.to_stdout(data)
        tap.extend(data)

    with files.private_folder() as folder:
        ram = machine.Ram(folder)
        ram.write(job_address, struct.pack("<I", chosen))
        outcome = machine.run(machine.Program(elf, elf), options, folder, timeout=SECONDS, ram=ram,
                              output=show_and_keep)
        outcome.fill(report)

    results = re.findall(r"^(ok|not ok) \d+ - (.*)$", tap.decode(errors="replace"), re.MULTILINE)
    failed = sum(verdict != "ok" for verdict, _ in results)
    report.extra["cases"] = [{"name": name, "passed": verdict == "ok"} for verdict, name in results]
    if report.reason == "exit":
        report.reason = "failed"
    if report.reason in ("ok", "failed"):
        say(f"{len(results) - failed} passed, {failed} failed")
