# SPDX-License-Identifier: MIT
"""--guard-stores: no load or store comes straight after a store to the NPU."""

import re

import pytest
from helpers import cross

from npurun.build import guest

GUARD = ["--board", "--guard-stores"]
STORE = re.compile(r"\ts[bhw]\t")
NOP = "\taddi\tzero,zero,0"


def instructions(path):
    """Each instruction, with the source file and the function that it came from."""
    found, file, function = [], "", ""
    listing = cross("objdump", "-dl", "-M", "no-aliases", "--no-show-raw-insn", path)
    for line in listing.splitlines():
        if place := re.match(r"(/.*):\d+", line):
            file = place[1]
        elif heading := re.fullmatch(r"[0-9a-f]+ <([^.].*)>:", line):
            function = heading[1]
        elif re.match(r" *[0-9a-f]+:\t", line):
            found.append((line, file, function))
    return found


def test_a_nop_follows_every_npu_store_of_the_library():
    code = instructions(guest.driver(guest.Target("bare", "rv32i", guard_stores=True)) / "driver.a")
    after = [(function, following[0]) for (line, file, function), following in zip(code, code[1:])
             if file.endswith("/npu_bus.h") and STORE.search(line) and "(sp)" not in line]
    assert [pair for pair in after if NOP not in pair[1]] == []
    assert {name.split("_")[0] for name, _ in after} >= {"npu", "nn"} and len(after) > 100


@pytest.mark.parametrize("flags", ["-O0", "-O2 -mcmodel=medany", "-O3 -flto"])
def test_one_nop_follows_each_store_of_the_users_own_files(program, tmp_path, flags):
    raw = program("""int calls;
        __attribute__((noipa)) void raw(volatile uint32_t *to, const uint32_t *from)
        { to[0] = from[0]; to[1] = from[1]; calls++; }""", "raw.c")
    main = program("""#include "npu_bus.h"
        void raw(volatile uint32_t *, const uint32_t *);
        int main(void) { npu_bus_write(NPU_REG_A_BASE, 0); npu_bus_write(NPU_REG_C_BASE, 4);
                         raw(&WORD(NPU_L0A_DATA(0)), (const uint32_t *)"12345678"); }""")
    elf = guest.user_program([tmp_path / raw, tmp_path / main],
                             guest.Target("bare", "rv32i", guard_stores=True), flags.split(),
                             tmp_path)
    for name in ("raw", "main"):
        code = [line for line, _, function in instructions(elf) if function == name]
        stores = [at for at, line in enumerate(code) if STORE.search(line)]
        assert len(stores) >= 2
        assert all(NOP in code[at + 1] for at in stores)
        assert flags == "-O0" or not any(NOP in code[at + 2] for at in stores)


def test_a_guarded_product_is_right(multiply):
    multiply((21, 13, 18), *GUARD)


def test_what_cannot_be_guarded_is_named(npu, program, tmp_path):
    (tmp_path / "own.S").write_text(".globl own\nown: ret\n")
    result = npu("exec", program("int main(void) { return 3; }"), "own.S", *GUARD)
    assert result.status == 3 and "does not change own.S" in result.err
    npu("exec", "built.bin", *GUARD).refused("already built")
