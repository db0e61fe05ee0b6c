# SPDX-License-Identifier: MIT
"""view, and --view: a trace as an interactive page or as waveforms."""

from pathlib import Path

from ..formats import files
from ..options import Options
from ..report import Failure, Report, say
from ..view import page, vcd
from ..view.film import Film, record

MOST_TRACES = 4


def _write(films: list[Film], path: Path) -> None:
    if path.suffix.lower() == ".vcd":
        with files.replacing(path) as stream:
            vcd.write(films[0], stream)
    else:
        files.write_file(path, page.html(films))
    say(f"wrote {path}")


def of_run(options: Options, report: Report) -> None:
    """After a run with --view. Having waited for the run, the user gets what fits."""
    assert options.trace and options.view
    name = options.inputs[0].name
    if options.command == "matmul":
        name = report.extra.get("function", options.kernel.replace("auto", "npu_gemm"))
    try:
        film = record(options.trace, name, options.first, options.last)
    except Failure as failure:
        say(f"{options.view} is not written: {failure}")  # the run's own result still stands
        return
    if film.cut_short:
        say(f"only the beginning is shown: {film.limit_advice()}")
    sources = {(found["kind"], found["cycle"]): found["source"] for found in report.findings}
    for finding in film.findings:
        finding["source"] = sources.get((finding["kind"], film.start + finding["cycle"]))
    _write([film], options.view)


def run(options: Options, report: Report) -> None:
    assert options.output
    most = 1 if options.output.suffix.lower() == ".vcd" else MOST_TRACES
    if len(options.inputs) > most:
        raise Failure("usage", f"{options.output} can hold at most {most} of those traces")
    films = []
    for trace in options.inputs:
        films.append(record(trace, str(trace), options.first, options.last))
        if films[-1].cut_short:
            raise Failure("bad-input", films[-1].limit_advice())
    _write(films, options.output)
