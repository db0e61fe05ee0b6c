# SPDX-License-Identifier: MIT
"""Building a user's whole design and the board round it into one program."""

import functools
from pathlib import Path

from .. import paths
from ..formats import files
from ..rtl import project
from ..rtl.build import Built, Harness
from ..rtl.build import build as build_rtl
from ..rtl.flatten import flatten
from ..settings import Soc
from . import wiring

BOARD = paths.ROOT / "tools" / "soc"
STAND_INS = sorted((BOARD / "stand-ins").glob("*.sv"))
# Registers start as zeros, as in the FPGA. Synthesis drops assertions.
VERILATOR_FLAGS = ["--x-initial", "0", "--x-assign", "0", "--no-assert"]


@functools.cache
def parts(soc: Soc) -> wiring.Wiring:
    design = project.read(soc.sources, soc.top, soc.flags)
    return wiring.wire(flatten(design, soc.top, STAND_INS).text, soc)


@functools.cache
def built(soc: Soc) -> Built:
    with files.private_folder() as folder:
        (folder / "board.sv").write_text(parts(soc).text)
        board = Harness(sources=sorted(BOARD.glob("*.cpp")), headers=sorted(BOARD.glob("*.h")),
                        settings=BOARD / "board_settings.h", output="board",
                        verilator_flags=VERILATOR_FLAGS,
                        stand_ins=[folder / "board.sv", *STAND_INS])
        return build_rtl(project.read(soc.sources, soc.top, soc.flags), wiring.TOP, board,
                         soc.wave is not None)


def build(soc: Soc) -> Path:
    return built(soc).path
