# SPDX-License-Identifier: MIT
"""The checker, as users meet it."""

import re

import pytest
from helpers import BOOTS, EXAMPLES, PROGRAMS, ROOT, marked_line

WRONG = sorted((PROGRAMS / "misuse").glob("*.c"))
WARNINGS = {"range-wraps", "empty-command", "done-race"}
RACES = {"dropped-command", "tmul-during-ldtile", "ldtile-during-tmul", "l0a-overwritten",
         "l0b-overwritten", "l0c-read-early", "done-race"}


def test_there_is_a_wrong_program_and_a_reference_entry_for_every_kind():
    documented = re.findall(r"^\| `([a-z0-9-]+)` \| (error|warning) ",
                            (ROOT / "docs/findings.md").read_text(), re.MULTILINE)
    assert sorted(documented) == sorted(
        (path.stem, "warning" if path.stem in WARNINGS else "error") for path in WRONG)
    assert len(WRONG) == 15


@pytest.mark.parametrize("path", WRONG, ids=lambda path: path.stem)
def test_kind_and_line(npu, path):
    result = npu("exec", path)
    (finding,) = result.report["findings"]
    assert result.status == (0 if path.stem in WARNINGS else 121)
    assert (finding["kind"], finding["function"]) == (path.stem, "main")
    assert finding["source"] == f"{path}:{marked_line(path)}"
    assert finding["source"] in result.err and f"{finding['pc']:#010x}" in result.err
    assert ("busy until cycle" in finding["message"]) == (path.stem in RACES)
    assert ("npu_print_l0a" in result.err) == (path.stem == "read-hangs")


@pytest.mark.parametrize("boot", BOOTS)
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_each_caller_of_an_accessor_is_one_place_and_repeats_are_counted(npu, program, boot, level):
    source = program("""static void npu_write(uint32_t at, uint32_t value) { WORD(at) = value; }
        void npu_ldtile(void) { npu_write(0x20000020, 0); }
        int main(void) { for (int i = 0; i < 1000; i++)
                npu_ldtile();
            npu_ldtile();
            return 3; }""")
    result = npu("exec", source, "--misuse", "warn", "--cflags", level, "--boot", boot)
    places = [(f["source"], f["count"]) for f in result.report["findings"]]
    assert result.status == 3 and places == [("prog.c:9", 1000), ("prog.c:10", 1)]
    assert result.err.count("On the board") == 2 and "in npu_write at prog.c:6" in result.err


def test_warn_gives_the_hardwares_values_and_off_is_silent(npu):
    warn, off = (npu("exec", EXAMPLES / "first_mistake.c", "--misuse", m) for m in ("warn", "off"))
    assert warn.status == off.status == 0 and warn.out == off.out != "C[3][3] = -16\n"
    assert "ldtile-during-tmul" in warn.err and "ldtile-during" not in off.err
    assert off.report["findings"] == [] and off.report["cycles"] == warn.report["cycles"]


def test_a_finding_in_a_raw_image_has_a_pc_and_no_source(npu):
    npu("image", PROGRAMS / "misuse/read-hangs.c", "-o", "a.bin")
    (finding,) = npu("exec", "a.bin", "--board").report["findings"]
    assert finding["source"] is None and finding["pc"] > 0x80000000
