# SPDX-License-Identifier: MIT
"""Putting a trap into words."""

from ..events import Trap
from ..settings import Machine
from .symbols import RA, SP, Symbols

# The exception codes of the RISC-V privileged specification.
CAUSES = {
    0: "misaligned instruction address", 1: "instruction access fault", 2: "illegal instruction",
    3: "breakpoint", 4: "misaligned load", 5: "load access fault", 6: "misaligned store",
    7: "store access fault", 8: "ecall", 9: "ecall", 11: "ecall", 12: "instruction page fault",
    13: "load page fault", 15: "store page fault",
}
INSTRUCTION_FAULT = 1
ILLEGAL_INSTRUCTION = 2
MISALIGNED_DATA = (4, 6)
ACCESS_FAULTS = (1, 5, 7)
FIRST_PAGE = 4096


def _hint(cause: int, value: int, machine: Machine) -> str | None:
    if cause in MISALIGNED_DATA:
        return ("The board's CPU loads and stores a word only at a multiple of 4, and a halfword "
                "at a multiple of 2. Align the data, or move it a byte at a time.")
    if cause in ACCESS_FAULTS and value < FIRST_PAGE:
        return "That is a null pointer."
    if cause in ACCESS_FAULTS:
        return f"There is no memory or device at that address{' on the board' * machine.board}."
    if cause == ILLEGAL_INSTRUCTION and value & 0xFE00_007F == 0x0200_0033:
        return f"That is a multiplication or a division, which {machine.isa} does not have."
    if cause == ILLEGAL_INSTRUCTION and value & 3 != 3 and value != 0:
        return f"That is a compressed instruction; compile with -march={machine.isa}."
    return None


def describe(trap: Trap, symbols: Symbols, machine: Machine) -> str:
    cause, value = trap.cause, trap.address
    stack = symbols.stack(trap.cpu)
    name = CAUSES.get(cause, "exception")
    hint = _hint(cause, value, machine)
    if cause == INSTRUCTION_FAULT and trap.cpu.registers[RA] & ~1 == value:
        hint = ("A function returned to that address, so something has overwritten its return "
                "address. Look for a local array that is written past its end.")
    bottom = symbols.address_of("__stack_bottom")
    top = symbols.address_of("__stack_top")
    if cause in ACCESS_FAULTS and bottom and top and 0 < trap.cpu.registers[SP] < bottom:
        name = f"stack overflow: {name}"
        hint = (f"The stack has {(top - bottom + 512) // 1024} KiB. Make large arrays static, and "
                "check that recursion ends.")
    operand = "instruction" if cause == ILLEGAL_INSTRUCTION else "address"
    heading = f"trap: {name} (cause {cause}, pc {stack.pc:#010x}, {operand} {value:#010x})"
    return "\n  ".join([heading, *filter(None, [hint]), *stack.lines()])
