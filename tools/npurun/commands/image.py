# SPDX-License-Identifier: MIT
"""image: a raw program for the course's board or its monitor."""

import re
import textwrap
from pathlib import Path

from ..build import guest, toolchain
from ..formats import files
from ..options import Options
from ..report import Failure, Report, say

RV32I = set("""
    add addi and andi auipc beq bge bgeu blt bltu bne ebreak ecall fence jal jalr lb lbu lh lhu lui
    lw or ori sb sh sll slli slt slti sltiu sltu sra srai srl srli sub sw xor xori unimp
""".split())
MULTIPLY = set("mul mulh mulhsu mulhu div divu rem remu".split())


def _instructions(elf: Path) -> dict[str, str]:
    """Each instruction in the linked file, with the first function that uses it."""
    listing = toolchain.output_of("objdump", ["-d", "-M", "no-aliases", "--no-show-raw-insn", elf])
    used: dict[str, str] = {}
    function = ""
    for line in listing.splitlines():
        if heading := re.fullmatch(r"[0-9a-f]+ <(.*)>:", line):
            function = heading[1]
        elif instruction := re.match(r" *[0-9a-f]+:\t([a-z][\w.]*)", line):
            used.setdefault(instruction[1], function)
    return dict(sorted(used.items()))


def run(options: Options, report: Report) -> None:
    assert options.output
    with files.private_folder() as folder:
        elf = guest.user_program([*options.inputs, *options.driver],
                                 guest.Target(options.target, options.isa), options.cflags, folder)
        used = _instructions(elf)
        allowed = RV32I | MULTIPLY if options.isa == "rv32im" else RV32I
        if foreign := [f"{name} in {used[name]}" for name in used if name not in allowed]:
            raise Failure("bad-input", f"the board's CPU is {options.isa} with no CSRs, but the "
                          f"program uses {', '.join(foreign)}")
        image = guest.raw_image(elf, folder)
    files.write_file(options.output, image)

    start = guest.START_ADDRESSES[options.target]
    report.extra.update(size=len(image), address=start, instructions_used=list(used))
    say(f"wrote {options.output}: {len(image):,} bytes, to be loaded at {start:#010x}")
    print(f"The CPU needs these {len(used)} instructions:")
    print(textwrap.fill(" ".join(used), 80, initial_indent="  ", subsequent_indent="  "))
