# SPDX-License-Identifier: MIT
"""exec: the user's own program."""

from pathlib import Path

from ..build import guest
from ..emulator import machine
from ..formats import files
from ..options import Options
from ..report import Failure, Report, say

SECONDS = 30


def _prepare(options: Options, folder: Path) -> machine.Program:
    given = [*options.inputs, *options.driver]
    ready = [path for path in given if path.suffix.lower() in (".elf", ".bin", ".out", "")]
    if ready and (len(given) > 1 or options.cflags):
        raise Failure("usage", f"{ready[0]} is already built, so it takes no more files or flags")
    if not ready:
        ram_end = guest.BOARD_RAM_END if options.board else None
        elf = guest.user_program(given, guest.target_for(options), options.cflags,
                                 folder, ram_end)
        if not any(path.suffix == ".ld" for path in given):
            return machine.Program(elf, elf)
        ready = [elf]
    # Imported late, as loading pyelftools takes as long as running a small program.
    from ..emulator import programs

    return programs.from_file(ready[0], options, folder)


def run(options: Options, report: Report) -> None:
    with files.private_folder() as folder:
        program = _prepare(options, folder)
        machine.run(program, options, folder, timeout=SECONDS, takes_input=True).fill(report)
    if report.reason in ("ok", "exit"):
        counters = report.counters
        say(f"exit status {report.status} after {counters['cycles']:,} cycles, "
            f"{counters['ldtile']:,} LDTILE, {counters['tmul']:,} TMUL")
