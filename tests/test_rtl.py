# SPDX-License-Identifier: MIT
"""--rtl: the example RTL, and variants of it that are each wrong in one way."""

import re
import shutil

import numpy as np
import pytest
from helpers import EXAMPLES, PROGRAMS, ROOT, TRACES
from qtest import Machine

from npurun.rtl import verilator
from npurun.settings import Design

EXAMPLE = ROOT / "tools/rtl/example"
SOURCE = (EXAMPLE / "npu_top.sv").read_text()


def variant(name):
    return "--rtl", EXAMPLE, "--rtl", ROOT / "tests/rtl/variants.sv", "--rtl-top", name


@pytest.fixture
def edited(tmp_path):
    def write(old, new):
        assert old in SOURCE
        (tmp_path / "mine.sv").write_text(SOURCE.replace(old, new))
        return "--rtl", "mine.sv"

    return write


def test_the_example_passes_every_trace(npu):
    result = npu("replay", "--rtl", EXAMPLE)
    assert result.status == 0 and result.out.count("pass ") == len(TRACES)
    assert [trace["passed"] for trace in result.report["traces"]] == [True] * len(TRACES)


def test_runs_on_the_rtl_equal_runs_on_the_model(npu, multiply, tmp_path):
    assert multiply((77, 43, 70), "--rtl", EXAMPLE) == multiply((77, 43, 70))
    np.save(tmp_path / "in.npy", np.load(ROOT / "tests/networks/converted.npz")["inputs"])
    for arguments in [("exec", EXAMPLES / "v2.c", "--boot", "opensbi"),
                      ("exec", EXAMPLES / "first_mistake.c", "--misuse", "warn"),
                      ("exec", PROGRAMS / "misuse/read-hangs.c", "--misuse", "warn"),
                      ("exec", PROGRAMS / "misuse/narrow-access.c"),
                      ("suite", "registers", "junk"),
                      ("infer", ROOT / "tests/networks/converted.tflite", "in.npy")]:
        on_rtl, on_model = npu(*arguments, "--rtl", EXAMPLE), npu(*arguments)
        assert (on_rtl.out, on_rtl.report) == (on_model.out, on_model.report)


@pytest.mark.parametrize("name, access, hint", [
    ("unsigned_multiply", "L0C", "both operands taken as unsigned"),
    ("swapped_lanes", "L0C", "lane 1, as if lanes were swapped"),
    ("acc_ignored", "L0C", "ACC were ignored"), ("busy_early", "STATUS", "BUSY falls too early"),
    ("missing_ack", "M_ROWS", "never acknowledged"), ("slower", "STATUS", "BUSY is still set"),
])
def test_each_fault_is_caught_and_described(npu, name, access, hint):
    result = npu("suite", "basic", "registers", "kernels", *variant(name))
    difference = result.report["difference"]
    assert (result.status, result.report["reason"]) == (123, "rtl-mismatch")
    assert access in difference["access"] and hint in difference["hint"]
    assert f"cycle {difference['cycle']}" in result.err and difference["source"] in result.err
    assert difference["expected"] != difference["actual"]

    graded = npu("replay", *variant(name))
    assert graded.status == 123 and "FAIL clean/" in graded.out and hint in graded.out


def test_a_wrong_value_comes_with_its_command_and_operands(npu):
    result = npu("exec", EXAMPLES / "walkthrough.c", *variant("unsigned_multiply"))
    difference = result.report["difference"]
    assert "[1, 2, 3, 4] times weight column 0 = [-8, -4, 0, 4]" in difference["command"]
    assert difference["expected"].startswith("0 ") and difference["actual"].startswith("768 ")
    assert re.search(r"walkthrough\.c:\d+$", difference["source"])


def test_values_accepts_slower_hardware_and_counts_its_cycles(npu, multiply):
    values = "--rtl-check", "values"
    result = npu("replay", *variant("slower"), *values)
    assert result.status == 0 and len(result.report["cases"]) > 60
    slow, usual = (multiply((16, 16, 16), "--kernel", "v1", *options)["cycles"]
                   for options in [(*variant("slower"), *values), ()])
    assert slow >= usual + 128 * 8
    assert npu("replay", *variant("acc_ignored"), *values).status == 123
    npu("replay", TRACES[0], *variant("slower"), *values).refused("timing")


def test_values_accepts_faster_hardware_without_false_findings(multiply):
    for kernel in ("v1", "auto"):
        multiply((70, 9, 21), "--kernel", kernel, *variant("busy_early"), "--rtl-check", "values")


def test_baselines_run_on_the_same_design(npu):
    arguments = "suite", "--driver", EXAMPLES / "v1.c", "8x8x8", "--strict"
    on_model, slower = (npu(*arguments, *design)
                        for design in ([], [*variant("slower"), "--rtl-check", "values"]))
    assert on_model.status == slower.status == 0
    for name, cycles in on_model.report["cases"][0]["baselines"].items():
        assert slower.report["cases"][0]["baselines"][name] > cycles


def test_off_accepts_a_new_register(npu, program, edited):
    design = edited("status_read <= reads && word == STATUS;",
                    "status_read <= reads && (word == STATUS || word == 8);")
    source = program("int main(void) { npu_ldtile(); return WORD(NPU_BASE + 0x20) + 40; }")
    assert npu("exec", source, *design, "--rtl-check", "off").status == 41
    assert npu("exec", source, *design, "--misuse", "off").status == 123
    result = npu("exec", program("int main(void) { return WORD(NPU_BASE + 0x24); }"), *design,
                 "--rtl-check", "off")
    assert result.status == 123 and "never acknowledged" in result.err


def test_warnings_delays_packages_and_includes_do_not_stop_the_build(npu, edited, tmp_path):
    edited("  assign wb_ack_o", """`include "extra.svh"
      assign #1 wb_ack_o""")
    (tmp_path / "extra.svh").write_text("wire [3:0] narrow = wb_adr_i + z_pkg::ONE;\r\n")
    (tmp_path / "z_pkg.sv").write_text("\ufeff// 包\npackage z_pkg; parameter ONE = 1; endpackage\n")
    assert npu("replay", "--rtl", ".").status == 0


def test_a_design_that_stops_the_simulation_does_not_end_qemu(npu, edited):
    design = edited("  assign wb_ack_o", '''  always @(posedge clk_i) if (tmul_busy) begin
        $display("my message"); $fatal; end
      assign wb_ack_o''')
    result = npu("exec", EXAMPLES / "walkthrough.c", *design)
    assert result.status == 123 and "my message" in result.err and "mine.sv" in result.err
    assert result.out == ""


@pytest.mark.parametrize("old, new, words", [
    ("wb_sel_i", "select", "input [3:0] wb_sel_i"), ("module npu_top", "module other", "npu_top"),
    ("assign wb_ack_o =", "assign wb_ack_o = =", "mine.sv:"),
])
def test_a_design_that_cannot_be_built(npu, edited, old, new, words):
    result = npu("replay", *edited(old, new))
    assert (result.status, result.report["reason"]) == (125, "compile-error")
    assert words in result.err


def test_the_build_is_cached_by_content_wherever_it_lies(npu, tmp_path):
    npu("replay", TRACES[0], "--rtl", EXAMPLE)
    shutil.copytree(EXAMPLE, tmp_path / "我的 rtl, 2/inner")
    result = npu("exec", EXAMPLES / "walkthrough.c", "--rtl", "我的 rtl, 2")
    assert result.status == 0 and "compiling" not in result.err
    (tmp_path / "empty").mkdir()
    npu("replay", "--rtl", "empty").refused("empty")


def test_waves_have_the_designs_own_signals(npu, tmp_path):
    assert npu("exec", EXAMPLES / "v1.c", "--rtl", EXAMPLE, "--wave", "a,b.vcd").status == 0
    assert npu("replay", TRACES[0], "--rtl", EXAMPLE, "--wave", "r.vcd").status == 0
    assert "tmul_age" in (tmp_path / "a,b.vcd").read_text()
    waves = (tmp_path / "r.vcd").read_text()
    code = re.search(r" (\S+) tmul_busy ", waves)[1]
    assert f"\n1{code}\n" in waves[waves.index("\n#480\n"):waves.index("\n#485\n") + 1]


def test_snapshots_are_refused(tmp_path):
    with Machine(device=f"cod-npu,rtl={verilator.library(Design((EXAMPLE,)))}") as machine:
        assert "while RTL is attached" in machine.monitor(f"migrate file:{tmp_path}/state")


@pytest.mark.parametrize("busy, failing", [("0", ["LDTILE", "TMUL"]), ("tmul_busy", ["LDTILE"]),
                                           ("ldtile_busy", ["TMUL"])])
def test_the_suites_fail_if_busy_never_rises(npu, edited, busy, failing):
    design = edited("{30'b0, done, busy}", f"{{30'b0, done, 1'({busy})}}")
    result = npu("suite", "registers", *design, "--rtl-check", "off", "--misuse", "off")
    assert result.status == 1
    assert re.findall(r"^not ok \d+ - registers: (\w+) sets BUSY", result.out, re.M) == failing
