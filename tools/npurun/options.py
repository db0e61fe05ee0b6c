# SPDX-License-Identifier: MIT
"""The command line."""

import argparse
import math
import os
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from .report import Failure

KERNELS = ("auto", "v1", "v2", "sw")
BENCH_SECTIONS = ("cycles", "host", "scale", "networks", "rtl")
MAX_CPI = 1000


@dataclass
class Options:
    command: str = "suite"
    inputs: list[Path] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    output: Path | None = None
    json: Path | None = None
    junit: Path | None = None
    emit: Path | None = None

    boot: str = "bare"
    isa: str = ""
    board: bool = False
    cpi: int = 1
    timeout: float | None = None
    max_cycles: int | None = None
    misuse: str = "fail"
    gdb: bool = False
    gdb_port: int | None = None
    attach: bool = False
    trace: Path | None = None
    view: Path | None = None
    first: int | None = None
    last: int | None = None

    rtl: list[Path] = field(default_factory=list)
    rtl_top: str = "npu_top"
    rtl_check: str = "exact"
    wave: Path | None = None

    cflags: list[str] = field(default_factory=list)
    driver: list[Path] = field(default_factory=list)
    kernel: str = "auto"
    function: str | None = None
    multiple: int = 4
    all_shapes: bool = False
    seed: int = 1
    target: str = "board"

    # For the benchmark and the tests, which compare with QEMU as it is unpatched.
    learn_io: bool = field(default_factory=lambda: os.environ.get("NPU_LEARN_IO") != "off")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Failure("usage", f"{message} (see {self.prog} --help)")


def _integer(low: int, high: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"{text} is not from {low} to {high}")
        return int(text)

    whole_number.__name__ = "whole number"
    return whole_number


def seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number of seconds")
    return float(text)


def flags(text: str) -> list[str]:
    return shlex.split(text)


def identifier(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", text, re.ASCII):
        raise argparse.ArgumentTypeError(f"'{text}' is not an identifier")
    return text


def _add_compiler(parser: Parser) -> None:
    add = parser.add_argument_group("compiling").add_argument
    add("--cflags", type=flags, action="extend", metavar="FLAGS",
        help="more flags for your files, or for the project's if you give none")
    add("--driver", type=Path, action="append", metavar="FILE",
        help="a source file whose functions replace the driver's (repeatable)")


def _add_rtl(parser: Parser) -> None:
    add = parser.add_argument_group("your own Verilog").add_argument
    add("--rtl", type=Path, action="append", metavar="PATH",
        help="a source file, or a folder of them, to run in the NPU's place (repeatable)")
    add("--rtl-top", type=identifier, metavar="MODULE", help="default: npu_top")
    add("--rtl-check", choices=["exact", "values", "off"],
        help="what must equal the model: values and cycles (default), values, or nothing")
    add("--wave", type=Path, metavar="FILE.vcd", help="record the RTL's own signals")


def _add_machine(parser: Parser) -> None:
    _add_compiler(parser)
    _add_rtl(parser)
    add = parser.add_argument_group("the machine").add_argument
    add("--boot", choices=["bare", "opensbi"], help="M-mode (default), or S-mode under OpenSBI")
    add("--isa", choices=["rv32im", "rv32i"], help="default: rv32im")
    add("--board", action="store_true", help="the course's machine: rv32i and 8 MiB")
    add("--cpi", type=_integer(1, MAX_CPI), metavar="N", help="cycles an instruction (default 1)")
    add = parser.add_argument_group("the run").add_argument
    add("--timeout", type=seconds, metavar="SECONDS", help="default: scaled to the job")
    add("--max-cycles", type=_integer(1, 2**61), metavar="N",
        help="end the run there, at the same point on every host")
    add("--misuse", choices=["fail", "warn", "off"],
        help="stop at the first error (default), carry on, or say nothing")
    add("--gdb", action="store_true", help="start halted, and wait for gdb")
    add("--gdb-port", type=_integer(1, 65535), metavar="N", help="default: any free port")
    add("--attach", action="store_true", help="like --gdb, and start gdb in this terminal")
    add("--trace", type=Path, metavar="FILE", help="record every bus access")


def _add_viewing(parser: Parser, of_run: bool) -> None:
    add = parser.add_argument_group("viewing").add_argument
    if of_run:
        add("--view", type=Path, metavar="PAGE.html", help="make the page, or a .vcd, of this run")
    add("--from", dest="first", type=_integer(0, 2**61), metavar="CYCLE", help="start there")
    add("--to", dest="last", type=_integer(0, 2**61), metavar="CYCLE", help="end there")


def _add_grading(parser: Parser, with_cases: bool) -> None:
    add = parser.add_argument_group("testing your kernel, with --driver").add_argument
    add("--function", type=identifier, metavar="NAME", help="default: npu_matmul_v1")
    add("--seed", type=_integer(0, 2**64), metavar="N", help="for the random data (default 1)")
    if with_cases:
        add("--multiple", type=int, choices=[4, 8], help="of which all sizes are (default 4)")
        add("--all-shapes", action="store_true", help="add other sizes, and unaligned operands")
    parser.add_argument("--junit", type=Path, metavar="FILE", help="write the cases as JUnit XML")


def _suite(parser: Parser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help="the suites to run, or with --driver the cases (default: all)")
    _add_grading(parser, with_cases=True)
    _add_machine(parser)


def _matmul(parser: Parser) -> None:
    parser.add_argument("inputs", nargs=2, type=Path, metavar="MATRIX",
                        help="A and B, as .npy or text, of at most 8192 rows and columns")
    parser.add_argument("-o", "--output", type=Path, metavar="C",
                        help=".npy, or else CSV (default: CSV on standard output)")
    parser.add_argument("--kernel", choices=KERNELS, help="default: auto, which is npu_gemm")
    _add_grading(parser, with_cases=False)
    _add_viewing(parser, of_run=True)
    _add_machine(parser)


def _exec(parser: Parser) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="FILE",
                        help=".c, .S, .h and .ld files, or one .elf or .bin")
    _add_viewing(parser, of_run=True)
    _add_machine(parser)


def _image(parser: Parser) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="FILE", help=".c, .S and .h files")
    parser.add_argument("-o", "--output", type=Path, metavar="OUT.bin", required=True)
    parser.add_argument("--target", choices=["board", "monitor"],
                        help="a raw image (default), or a program for the course's monitor")
    parser.add_argument("--isa", choices=["rv32i", "rv32im"], help="default: rv32i")
    parser.add_argument("--board", action="store_true", help=argparse.SUPPRESS)
    _add_compiler(parser)


def _demo(parser: Parser) -> None:
    parser.add_argument("--kernel", choices=["auto", "sw"], help="sw uses only the CPU")
    _add_machine(parser)


def _infer(parser: Parser) -> None:
    parser.add_argument("inputs", nargs=2, type=Path, metavar="FILE",
                        help="an int8 .tflite model, and a .npy of one or more samples")
    parser.add_argument("-o", "--output", type=Path, metavar="OUT",
                        help=".npy, or else CSV (default: CSV on standard output)")
    parser.add_argument("--emit", type=Path, metavar="DIR", help="keep the generated C there")
    _demo(parser)


def _replay(parser: Parser) -> None:
    parser.add_argument("inputs", nargs="*", type=Path, metavar="TRACE",
                        help="default, with --rtl: the project's whole set")
    parser.add_argument("--timeout", type=seconds, metavar="SECONDS", help="for each trace")
    _add_rtl(parser)
    parser.add_argument("--misuse", choices=["fail", "warn", "off"], help="off lists no findings")


def _view(parser: Parser) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="TRACE",
                        help="up to four, to be shown side by side")
    parser.add_argument("-o", "--output", type=Path, metavar="PAGE.html", required=True,
                        help="or a name that ends in .vcd, for waveforms")
    _add_viewing(parser, of_run=False)


def _bench(parser: Parser) -> None:
    parser.add_argument("names", nargs="*", metavar="SECTION",
                        help=f"any of {', '.join(BENCH_SECTIONS)} (default: all)")
    parser.add_argument("--plot", dest="output", type=Path, metavar="FILE.svg",
                        help="draw the cycles section")
    _add_rtl(parser)


COMMANDS = {"suite": _suite, "matmul": _matmul, "exec": _exec, "image": _image, "infer": _infer,
            "demo": _demo, "replay": _replay, "view": _view, "bench": _bench}


def _join_cflags(arguments: list[str]) -> list[str]:
    """argparse would take the -O0 of `--cflags -O0` for an option."""
    joined: list[str] = []
    for argument in arguments:
        if joined and joined[-1] == "--cflags":
            joined[-1] += "=" + argument
        else:
            joined.append(argument)
    return joined


def _check_combination(options: Options, given: dict[str, object], parser: Parser) -> None:
    if options.board and (options.boot != "bare" or options.isa == "rv32im"):
        parser.error("--board is rv32i with no firmware, so --boot and --isa cannot differ")
    for needed, names in [("driver", ["function", "multiple", "all_shapes"]),
                          ("rtl", ["rtl_top", "rtl_check", "wave"])]:
        for name in names:
            if given.get(name) and not given.get(needed):
                parser.error(f"--{name.replace('_', '-')} needs --{needed}")
    if options.last is not None and (options.first or 0) > options.last:
        parser.error("--from is after --to")
    if options.view and options.rtl_check != "exact":
        parser.error("--view shows the model, so it needs --rtl-check exact; try --wave")
    if options.wave and options.wave.suffix.lower() == ".fst":
        parser.error("--wave writes VCD, not FST")


def parse(arguments: list[str]) -> Options:
    if not arguments or arguments[0].startswith("-"):
        arguments = ["suite", *arguments]
    command = arguments[0]
    if command not in COMMANDS:
        raise Failure("usage", f"there is no command '{command}'; "
                      f"choose from {', '.join(COMMANDS)} and qemu")
    parser = Parser(prog=f"npu-run {command}", allow_abbrev=False)
    COMMANDS[command](parser)
    parser.add_argument("--json", type=Path, metavar="FILE", help="write a report, also on failure")
    given = vars(parser.parse_intermixed_args(_join_cflags(arguments[1:])))
    options = Options(command, **{key: value for key, value in given.items() if value is not None})

    _check_combination(options, given, parser)
    if not options.isa:
        options.isa = "rv32i" if options.board or command == "image" else "rv32im"
    if options.rtl_check == "off" and not given.get("misuse"):
        options.misuse = "off"  # the checker knows nothing of new registers and commands
    options.gdb = options.gdb or options.attach or options.gdb_port is not None
    return options


def report_path(arguments: list[str], option: str) -> Path | None:
    """Finds --json or --junit in a command line that may be wrong in any other way."""
    parser = Parser(add_help=False, allow_abbrev=False)
    parser.add_argument(option, dest="path", type=Path)
    path: Path | None = parser.parse_known_args(arguments)[0].path
    return path
