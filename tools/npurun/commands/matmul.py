# SPDX-License-Identifier: MIT
"""matmul: the user's matrices, multiplied in the guest."""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..emulator import console, jobs, machine
from ..formats import files, matrices
from ..options import Options
from ..diagnose.outcome import between
from ..emulator.products import Job, Product, time_allowed
from ..report import FAILED, Failure, Report, say
from ..grading.submission import Submission

# The guest reports all three matrices at once, and the device allows it 256 MiB.
MAX_CHECKED_SIZE = 4096


def _with_our_kernel(product: Product, options: Options, report: Report, folder: Path
                     ) -> NDArray[np.int32] | None:
    job = Job([product], options, folder)
    elf = jobs.matmul_program(options)
    outcome = machine.run(machine.Program(elf, elf), options, folder, ram=job.ram,
                          timeout=time_allowed([product], options), output=console.to_stderr)
    outcome.fill(report)
    if report.reason == "exit":
        report.fail(FAILED, "failed", "npu_gemm gave up waiting for BUSY to fall")
    if report.status:
        return None
    report.counters = between(*outcome.marks)
    return job.result(0, product)


def _with_their_kernel(product: Product, options: Options, report: Report, folder: Path
                       ) -> NDArray[np.int32] | None:
    if max(product.shape) > MAX_CHECKED_SIZE:
        raise Failure("bad-input", f"with --driver the limit is {MAX_CHECKED_SIZE} each way, and "
                      f"the product is {product.name}")
    submission = Submission(options, folder)
    verdict = submission.run([product], options)
    verdict.outcome.fill(report)
    report.counters = verdict.counters
    report.extra.update(function=submission.function, borrowed=submission.borrowed,
                        first_wrong=verdict.first_wrong)
    if verdict.reason == "failed":
        report.fail(verdict.status, verdict.reason, f"{submission.function}: {verdict.message}")
    return None if report.status else verdict.c


def run(options: Options, report: Report) -> None:
    a, b = map(matrices.read_matrix, options.inputs)
    if a.shape[1] != b.shape[0]:
        first, second = options.inputs
        raise Failure("bad-input", f"{first} is {a.shape[0]}x{a.shape[1]} and {second} is "
                      f"{b.shape[0]}x{b.shape[1]}: A needs as many columns as B has rows")
    product = Product("user" if options.driver else options.kernel, a, b)
    m, n, k = product.shape
    report.extra.update(m=m, n=n, k=k, kernel=product.kernel)
    with files.private_folder() as folder:
        multiply = _with_their_kernel if options.driver else _with_our_kernel
        c = multiply(product, options, report, folder)
    report.extra["cases"] = [{"name": product.name, "passed": c is not None,
                              "reason": report.reason, "message": report.message}]
    if c is None:
        return
    if options.output:
        matrices.write_array(options.output, c)
    else:
        matrices.write_csv(sys.stdout.buffer, c)
        sys.stdout.flush()
    counters = report.counters
    say(f"{product.name} in {counters['cycles']:,} cycles ({m * n * k / counters['cycles']:.2f} "
        f"MAC/cycle), {counters['ldtile']:,} LDTILE, {counters['tmul']:,} TMUL")
