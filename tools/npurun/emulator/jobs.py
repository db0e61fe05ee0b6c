# SPDX-License-Identifier: MIT
"""The project's own guests, which take their input from the RAM past their heap."""

from pathlib import Path

from .. import paths
from ..build import guest
from ..options import Options


def job_address(options: Options) -> int:
    """Where a job's program ends and its input begins."""
    if options.board:
        return guest.RAM_BASE + (4 if options.driver else 2) * guest.MIB
    return guest.RAM_BASE + 32 * guest.MIB


def job_program(name: str, sources: list[Path], options: Options, address: int) -> Path:
    target = guest.target_for(options, options.cflags)
    return guest.project_program(name, sources, target, address)


def suite_program(options: Options) -> tuple[Path, int]:
    """The suites, and the address of their one word of input."""
    # Within 8 MiB, so that the same image runs on the board's machine.
    address = guest.START_ADDRESSES[options.boot] + 8 * guest.MIB - 16
    sources = sorted((paths.GUEST / "suites").glob("*.c"))
    return job_program("suite", sources, options, address), address


MATMUL_SOURCE = paths.GUEST / "jobs" / "matmul.c"


def harness_object(target: guest.Target) -> Path:
    """The job that calls a user's kernel, compiled where none of their headers or flags reach."""
    return guest.project_object(MATMUL_SOURCE, target, ["-DJOB_FOR_USER"])


def matmul_program(options: Options) -> Path:
    return job_program("matmul", [MATMUL_SOURCE], options, job_address(options))
