# SPDX-License-Identifier: MIT
"""Builds the usual guests ahead of time, and puts the suites in images/."""

import sys

from . import files, guest, jobs, paths
from .options import Options
from .report import CANNOT_RUN, Failure, say


def main() -> None:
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
        main()
    except Failure as failure:
        say(str(failure))
        sys.exit(CANNOT_RUN)
