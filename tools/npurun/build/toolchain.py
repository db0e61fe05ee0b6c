# SPDX-License-Identifier: MIT
"""Finding and running the RISC-V GNU tools."""

import contextlib
import functools
import itertools
import os
import resource
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from .. import paths
from ..report import Failure

# A source file can make the compiler read or compute for ever.
TIME_LIMIT = 120
MEMORY_LIMIT = 4 << 30
SHOWN_DIAGNOSTICS = 64 << 10


@functools.cache
def prefix() -> str:
    chosen = os.environ.get("GCCPREFIX")
    usual = (paths.PACKAGE / "build" / "gcc-prefixes.txt").read_text().split()
    for candidate in [chosen] if chosen else usual:
        if found := shutil.which(candidate + "gcc"):
            return os.path.abspath(found).removesuffix("gcc")
    if chosen:
        raise Failure("set-up", f"GCCPREFIX is '{chosen}', but there is no {chosen}gcc")
    raise Failure("set-up", "found no RISC-V compiler; install gcc-riscv64-unknown-elf and "
                  "picolibc-riscv64-unknown-elf, or set GCCPREFIX")


def run_tool(tool: str, arguments: Sequence[str | Path], scratch: Path | None = None
             ) -> subprocess.CompletedProcess[str]:
    """Runs gcc, objcopy or the like. Standard error comes back within standard output."""
    command = [prefix() + tool, *map(str, arguments)]
    environment = {**os.environ, "TMPDIR": str(scratch)} if scratch else None
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, encoding="utf-8", errors="replace",
                          env=environment, start_new_session=True) as process:
        try:
            with contextlib.suppress(OSError):  # it has ended, or has a lower limit already
                resource.prlimit(process.pid, resource.RLIMIT_AS, (MEMORY_LIMIT, MEMORY_LIMIT))
            output = process.communicate(timeout=TIME_LIMIT)[0]
        except subprocess.TimeoutExpired:
            raise Failure("compile-error", f"{tool} took more than {TIME_LIMIT} s") from None
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    return subprocess.CompletedProcess(command, process.returncode, output)


def output_of(tool: str, arguments: Sequence[str | Path]) -> str:
    """For work on the project's own files, where a failure is the set-up's fault."""
    result = run_tool(tool, arguments)
    if result.returncode:
        raise Failure("set-up", f"{prefix()}{tool} failed:\n{result.stdout.strip()}")
    return result.stdout


def compile_for_user(arguments: Sequence[str | Path], scratch: Path) -> None:
    result = run_tool("gcc", arguments, scratch)
    print(result.stdout[:SHOWN_DIAGNOSTICS], end="", file=sys.stderr, flush=True)
    if result.returncode:
        raise Failure("compile-error", "the program did not compile or link")


def probe_isa_flags(isa: str, scratch: Path) -> list[str]:
    """Compilers differ in how to allow CSR instructions and still pick the 32-bit libraries, and
    only later linkers warn that code and data share a segment."""
    source = scratch / "probe.c"
    source.write_text('#include <stdlib.h>\nint main(void) '
                      '{ __asm__("csrr zero, mhartid"); return rand(); }\n')
    spellings = [[f"-march={isa}", "-misa-spec=2.2"], [f"-march={isa}_zicsr"], [f"-march={isa}"]]
    quiet_or_not: list[list[str]] = [["-Wl,--no-warn-rwx-segments"], []]
    for quiet, spelling in itertools.product(quiet_or_not, spellings):
        flags = [*spelling, *quiet, "-mabi=ilp32", "--specs=picolibc.specs"]
        result = run_tool("gcc", [*flags, source, "-o", scratch / "probe.elf"])
        if result.returncode == 0:
            return flags
    raise Failure("set-up", f"{prefix()}gcc cannot build {isa} programs with picolibc:\n"
                  + result.stdout.strip())
