# SPDX-License-Identifier: MIT
"""matmul: the user's matrices, multiplied in the guest."""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .. import console, files, jobs, machine, matrices
from ..options import Options
from ..outcome import between
from ..products import Job, Product, time_allowed
from ..report import FAILED, Failure, Report, say


def multiply(product: Product, options: Options, report: Report, folder: Path
             ) -> NDArray[np.int32] | None:
    """C, or None if the run failed. The report's counters cover the kernel's call alone."""
    job = Job([product], options, folder)
    elf = jobs.matmul_program(options)
    outcome = machine.run(machine.Program(elf, elf), options, folder, ram=job.ram,
                          timeout=time_allowed([product], options), output=console.to_stderr)
    outcome.fill(report)
    if report.status:
        return None
    if len(outcome.marks) < 2:
        report.fail(FAILED, "failed", "the program ended before the kernel returned")
        return None
    report.counters = between(outcome.marks[0], outcome.marks[-1])
    data = job.ram.read(job.c_addresses[0], product.c_bytes)
    return np.frombuffer(data, np.dtype("<i4")).reshape(product.shape[:2])


def run(options: Options, report: Report) -> None:
    a, b = map(matrices.read_matrix, options.inputs)
    if a.shape[1] != b.shape[0]:
        first, second = options.inputs
        raise Failure("bad-input", f"{first} is {a.shape[0]}x{a.shape[1]} and {second} is "
                      f"{b.shape[0]}x{b.shape[1]}: A needs as many columns as B has rows")
    product = Product(options.kernel, a, b)
    m, n, k = product.shape
    report.extra.update(m=m, n=n, k=k, kernel=product.kernel)
    with files.private_folder() as folder:
        c = multiply(product, options, report, folder)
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
