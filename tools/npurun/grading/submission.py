# SPDX-License-Identifier: MIT
"""Building someone's kernel, running it, and judging it without trusting it."""

import base64
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..build import guest
from ..emulator import console, jobs, machine
from ..options import Options
from ..diagnose.outcome import Outcome, between
from ..emulator.products import Job, Place, Product, time_allowed
from ..report import FAILED, Failure, Json, say
from ..diagnose.symbols import symbols_of

HARNESS = "__wrap_main"
SHOWN_OUTPUT = 64 << 10


@dataclass
class Verdict:
    outcome: Outcome
    counters: dict[str, int]
    status: int = 0
    reason: str = "ok"
    message: str | None = None
    first_wrong: Json | None = None
    c: NDArray[np.int32] | None = None


def _first_wrong(product: Product, c: NDArray[np.int32]) -> Json | None:
    expected = product.expected()
    wrong = c != expected
    if not wrong.any():
        return None
    row, column = divmod(int(wrong.argmax()), c.shape[1])
    return {"row": row, "column": column, "tile": [row // 4, column // 4],
            "expected": int(expected[row, column]), "actual": int(c[row, column]),
            "count": int(wrong.sum())}


def _describe_wrong(wrong: Json, untouched: bool) -> str:
    row, column = wrong["row"], wrong["column"]
    actual = "was never written" if untouched else f"is {wrong['actual']}"
    return (f"C[{row}][{column}], in tile ({row // 4}, {column // 4}), {actual}; expected "
            f"{wrong['expected']} ({wrong['count']:,} wrong in all)")


def _describe_stray(product: Product, place: Place, address: int) -> str:
    for name, start, size in [("A", place.a, product.a.size), ("B", place.b, product.b.size)]:
        if start <= address < start + size:
            return f"wrote outside C: it changed element {address - start} of {name}"
    return (f"wrote outside C: it changed the guard word at index {(address - place.c) // 4}, and "
            f"C has {product.c_bytes // 4} elements")


def _judge(verdict: Verdict, product: Product, place: Place, before: bytes, after: bytes) -> None:
    c_span = slice(place.c - place.start, place.c - place.start + product.c_bytes)
    changed = np.frombuffer(before, np.uint8) != np.frombuffer(after, np.uint8)
    verdict.c = np.frombuffer(after[c_span], np.dtype("<i4")).reshape(product.shape[:2])
    problems = []
    if wrong := _first_wrong(product, verdict.c):
        at = c_span.start + 4 * (wrong["row"] * product.shape[1] + wrong["column"])
        problems.append(_describe_wrong(wrong, untouched=not changed[at:at + 4].any()))
    changed[c_span] = False
    if changed.any():
        problems.append(_describe_stray(product, place, place.start + int(changed.argmax())))
    if problems:
        verdict.status, verdict.reason, verdict.message = FAILED, "failed", "; ".join(problems)
        verdict.first_wrong = wrong


class Submission:
    def __init__(self, options: Options, folder: Path) -> None:
        # With a course kernel named, the files may replace only functions that it calls.
        own_kernel = options.function or options.kernel == "auto"
        self.function = options.function or "npu_matmul_" + options.kernel.replace("auto", "v1")
        target = guest.target_for(options)
        link = [str(jobs.harness_object(target)), "-Wl,--wrap=main",
                f"-Wl,--undefined={self.function},--defsym=job_user_kernel={self.function}"]
        self.elf = guest.user_program(options.driver, target, [*options.cflags, *link], folder,
                                      jobs.job_address(options))
        self._symbols = symbols_of(self.elf)
        self._folder = folder
        self._shown = 0

        # The driver's course functions are weak symbols, and the user's are not.
        if own_kernel and self._symbols.kind_of(self.function) != "T":
            raise Failure("compile-error", f"{', '.join(map(str, options.driver))} does not define "
                          f"{self.function}; name the kernel with --function")
        kinds = {"npu_matmul_v1": "W", "npu_matmul_v2": "W", "npu_matmul_sw": "W",
                 "npu_gemm_resident": "T"}
        self.borrowed = [name.removesuffix("_resident") for name, kind in kinds.items()
                         if own_kernel and self._symbols.kind_of(name) == kind]

    def _show(self, data: bytes) -> None:
        """What it prints is no part of the verdict, so it stays off standard output."""
        console.to_stderr(data[:max(SHOWN_OUTPUT - self._shown, 0)])
        if self._shown <= SHOWN_OUTPUT < self._shown + len(data):
            say("the rest of what the kernel prints is dropped")
        self._shown += len(data)

    def run(self, products: list[Product], options: Options, quiet: bool = False) -> Verdict:
        """Calls the kernel for each product in turn, on a machine fresh from power-on. The verdict
        is on the first call that fails, or else the last."""
        job = Job(products, options, self._folder)
        outcome = machine.run(machine.Program(self.elf, self.elf), options, self._folder,
                              ram=job.ram, timeout=time_allowed(products, options),
                              output=self._show, quiet=quiet)
        marks = [mark for mark in outcome.marks if self._symbols.is_within(mark["pc"], HARNESS)]
        verdict = Verdict(outcome, outcome.summary.get("totals", {}))
        if outcome.status and outcome.reason != "exit":
            verdict.status, verdict.reason = outcome.status, outcome.reason
            verdict.message = outcome.message
            return verdict

        reported = [base64.b64decode(mark["data"]) for mark in marks[1::2]]
        if list(map(len, reported)) != list(map(len, job.contents)):
            verdict.status, verdict.reason = FAILED, "failed"
            verdict.message = "the program ended before the kernel returned"
        for index, product in enumerate(products):
            if not verdict.status:
                verdict.counters = between(marks[2 * index], marks[2 * index + 1])
                _judge(verdict, product, job.places[index], job.contents[index], reported[index])
        return verdict
