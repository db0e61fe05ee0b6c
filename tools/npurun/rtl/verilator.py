# SPDX-License-Identifier: MIT
"""Building a user's Verilog into a shared library for the device and for replay."""

import functools
import re
import shutil
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .. import paths
from ..build import cache
from ..formats import files
from ..report import Failure, say
from ..settings import Design

BRIDGE = paths.ROOT / "tools" / "rtl"
ABI = paths.ROOT / "qemu-device" / "cosim" / "npu-rtl-abi.h"
SOURCE_SUFFIXES = (".v", ".sv")
HEADER_SUFFIXES = (".vh", ".svh")
BUILD_SECONDS = 900
SHOWN_LINES = 40

PORTS = {"clk_i": 1, "rst_i": 1, "wb_adr_i": 32, "wb_dat_i": 32, "wb_dat_o": 32, "wb_we_i": 1,
         "wb_sel_i": 4, "wb_stb_i": 1, "wb_cyc_i": 1, "wb_ack_o": 1}
OPTIONAL_PORTS = ("wb_err_o", "wb_rty_o")

# Memories start at zero, as block RAM does. Delays are ignored, as in synthesis.
VERILATOR_FLAGS = ["--cc", "--prefix", "Vtop", "-O3", "-Wno-fatal", "-Wno-lint", "-Wno-style",
                   "--no-timing", "--x-initial", "0", "--x-assign", "0",
                   "--timescale-override", "1ns/1ns"]
WAVE_FLAGS = ["--trace", "--trace-structs", "--trace-max-array", "256"]


def _run(command: Sequence[str | Path], reason: str, problem: str) -> str:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True,
                              encoding="utf-8", errors="replace", timeout=BUILD_SECONDS)
    except subprocess.TimeoutExpired:
        raise Failure(reason, f"{problem}: it took more than {BUILD_SECONDS} s") from None
    if done.returncode:
        lines = done.stderr.strip().splitlines()
        first = next((i for i, line in enumerate(lines) if line.startswith("%Error")), 0)
        raise Failure(reason, "\n".join([f"{problem}:", *lines[first:first + SHOWN_LINES]]))
    return done.stdout


@functools.cache
def _verilator_include() -> Path:
    if not (shutil.which("verilator") and shutil.which("g++")):
        if subprocess.run([paths.ROOT / "scripts" / "install-packages.sh", "rtl"]).returncode:
            raise Failure("set-up", "--rtl needs Verilator 5 and g++")
    version = _run(["verilator", "--version"], "set-up", "Verilator does not run").strip()
    if re.match(r"Verilator [0-4]\.", version):
        raise Failure("set-up", f"--rtl needs Verilator 5, and this is {version}")
    return Path(_run(["verilator", "--getenv", "VERILATOR_ROOT"], "set-up", "").strip(), "include")


def _source_arguments(given: tuple[Path, ...]) -> list[str]:
    found: list[Path] = []
    for path in given:
        if not path.is_dir():
            found.append(path)
            continue
        inside = [file for file in sorted(path.rglob("*"))
                  if file.suffix in SOURCE_SUFFIXES + HEADER_SUFFIXES and file.is_file()
                  and not any(part.startswith(".") for part in file.relative_to(path).parts)]
        if not inside:
            raise Failure("bad-input", f"there is no .v or .sv file in {path}")
        found += inside

    def is_no_package(path: Path) -> bool:
        with files.open_input(path) as stream:
            return not re.search(rb"^\s*package\s", stream.read(), re.MULTILINE)

    # Verilator needs a package before its users.
    sources = sorted({path.resolve(): path for path in found}.values(), key=is_no_package)
    folders = dict.fromkeys(f"-I{path.absolute().parent}" for path in found)
    return [*folders, *(files.as_argument(path) for path in sources
                        if path.suffix not in HEADER_SUFFIXES)]


def _port_defines(header: Path, top: str) -> list[str]:
    declared = re.findall(r"VL_(IN|OUT)\w*\(&?(\w+),(\d+),(\d+)", header.read_text())
    ports = {name: (way, int(high) - int(low) + 1) for way, name, high, low in declared}
    wrong = []
    for name, bits in PORTS.items():
        way = "IN" if name.endswith("_i") else "OUT"
        if ports.get(name) != (way, bits):
            wrong.append(f"{way.lower()}put {f'[{bits - 1}:0] ' if bits > 1 else ''}{name}")
    if wrong:
        raise Failure("compile-error", f"module {top} lacks these ports: {', '.join(wrong)}")
    return [f"-DHAS_{name}" for name in OPTIONAL_PORTS if name in ports]


def _compiler(waves: bool) -> list[str | Path]:
    include = _verilator_include()
    return ["g++", "-std=gnu++17", "-fPIC", "-fvisibility=hidden", "-w", "-faligned-new",
            f"-DVM_TRACE={int(waves)}", "-include", BRIDGE / "bridge_settings.h", "-I", include,
            "-I", include / "vltstd", "-I", ABI.parent]


def _one_unit(sources: Sequence[Path], unit: Path) -> Path:
    """Verilator's headers take longer to compile than most of the files that include them."""
    unit.write_text("".join(f'#include "{source.name}"\n' for source in sources))
    return unit


@functools.cache
def _tool_versions() -> str:
    return cache.digest([*(_run([tool, "--version"], "set-up", f"{tool} does not run")
                           for tool in ("verilator", "g++")),
                         *(path.read_bytes() for path in [ABI, Path(__file__),
                                                          *sorted(BRIDGE.glob("bridge*"))])])


def _runtime(waves: bool) -> Path:
    """Verilator's own code, which is the same for every design."""
    names = ["verilated.cpp", "verilated_threads.cpp", *(["verilated_vcd_c.cpp"] if waves else [])]

    def build(folder: Path) -> None:
        unit = _one_unit(list(map(Path, names)), folder / "runtime.cpp")
        _run([*_compiler(waves), "-O1", "-c", unit, "-o", folder / "runtime.o"], "set-up",
             "Verilator's runtime does not compile")

    return cache.cached(f"verilator-{_tool_versions()}-{int(waves)}", build) / "runtime.o"


@functools.cache
def _library(given: tuple[Path, ...], top: str, waves: bool) -> Path:
    sources = _source_arguments(given)
    compiler = _compiler(waves)
    problem = "Verilator cannot build the RTL"
    # After preprocessing, the text has all that was included, and no paths.
    text = _run(["verilator", "-E", "-P", "-Wno-fatal", *sources], "compile-error", problem)

    def build(folder: Path) -> None:
        with files.private_folder() as scratch, ThreadPoolExecutor() as pool:
            _run(["verilator", *VERILATOR_FLAGS, *(WAVE_FLAGS if waves else []), "--top-module",
                  top, "--Mdir", scratch, *sources], "compile-error", problem)
            defines = _port_defines(scratch / "Vtop.h", top)
            say(f"compiling {top}")
            runtime = pool.submit(_runtime, waves)
            unit = _one_unit([*sorted(scratch.glob("*.cpp")), BRIDGE / "bridge.cpp"],
                             scratch / "design.cc")
            _run([*compiler, "-O2", *defines, "-I", BRIDGE, "-I", scratch, "-c", unit, "-o",
                  scratch / "design.o"], "compile-error", "the Verilated RTL does not compile")
            _run(["g++", "-shared", "-pthread", "-Wl,--no-undefined", scratch / "design.o",
                  runtime.result(), "-o", folder / "rtl.so"], "compile-error",
                 "the Verilated RTL does not link")

    key = cache.digest([_tool_versions(), text, top, str(waves)])
    return cache.cached(f"rtl-{key}", build) / "rtl.so"


def library(design: Design) -> Path:
    return _library(design.sources, design.top, design.wave is not None)
