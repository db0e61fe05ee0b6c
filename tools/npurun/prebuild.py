# SPDX-License-Identifier: MIT
"""Builds the usual guests ahead of time, and puts the suites in images/."""

import sys

from . import files, guest, jobs, paths, toolchain
from .options import Options
from .report import CANNOT_RUN, Failure, say


def check(warnings: list[str]) -> None:
    """Compiles all guest code for every platform, for `make lint`."""
    with files.private_folder() as folder:
        isa_flags = toolchain.probe_isa_flags("rv32im", folder)
    for platform in guest.DEFINES:
        flags = guest.compiler_flags(guest.Target(platform, "rv32im"), isa_flags)
        sources = sorted(paths.GUEST.glob("*/*.c"))
        toolchain.output_of("gcc", [*flags, *warnings, "-fsyntax-only", *sources])


def build() -> None:
    with files.private_folder() as folder:
        for boot in ("bare", "opensbi"):
            for isa in ("rv32im", "rv32i"):
                options = Options(boot=boot, isa=isa)
                jobs.matmul_program(options)
                elf = jobs.suite_program(options)[0]
                files.write_file(paths.IMAGES / f"suite-{boot}-{isa}.elf", elf.read_bytes())
                files.write_file(paths.IMAGES / f"suite-{boot}-{isa}.bin",
                                 guest.raw_image(elf, folder))
    for platform in ("board", "monitor"):
        guest.library(guest.Target(platform, "rv32i"))


if __name__ == "__main__":
    try:
        if sys.argv[1:2] == ["--check"]:
            check(sys.argv[2:])
        else:
            build()
    except Failure as failure:
        say(str(failure))
        sys.exit(CANNOT_RUN)
