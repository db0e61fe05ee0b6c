# SPDX-License-Identifier: MIT
"""bench: cycles on the modelled board, and seconds on this host."""

import importlib

from ..formats import files
from ..bench import plot
from ..options import BENCH_SECTIONS, Options
from ..report import Failure, Report, say


def run(options: Options, report: Report) -> None:
    names = options.names or list(BENCH_SECTIONS)
    for name in names:
        if name not in BENCH_SECTIONS:
            raise Failure("usage", f"there is no section '{name}'; "
                          f"choose from {', '.join(BENCH_SECTIONS)}")
    if options.output and "cycles" not in names:
        raise Failure("usage", "--plot draws the cycles section, so that has to run")
    results = report.extra["bench"] = {}
    for name in names:
        say(f"measuring {name}")
        results[name] = importlib.import_module(f"npurun.bench.{name}").measure(options)
        print(flush=True)
    if options.output:
        files.write_file(options.output, plot.svg(results["cycles"]["products"]).encode())
