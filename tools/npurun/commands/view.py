# SPDX-License-Identifier: MIT
"""view, and --view: a trace as an interactive page or as waveforms."""

from argparse import Action, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ..formats import files
from ..report import Failure, Report
from ..settings import Setup
from .arguments import LAST_CYCLE, Parser, add_depths, given_depths, integer, setup_of


def _add_window(add: Callable[..., object]) -> None:
    add("--from", dest="first", type=integer(0, LAST_CYCLE), metavar="CYCLE", help="start there")
    add("--to", dest="last", type=integer(0, LAST_CYCLE), metavar="CYCLE", help="end there")


def _window_of(arguments: Namespace) -> tuple[int | None, int | None]:
    if arguments.last is not None and (arguments.first or 0) > arguments.last:
        raise Failure("usage", "--from is after --to")
    return arguments.first, arguments.last


def add_arguments(parser: Parser) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="TRACE",
                        help="up to four, to be shown side by side")
    parser.writes(parser.add_argument("-o", "--output", type=Path, metavar="PAGE.html",
                                      required=True, help="or a .vcd file, for waveforms"))
    _add_window(parser.add_argument)
    add_depths(parser)


def run(arguments: Namespace, report: Report) -> None:
    from ..view.show import show_traces

    show_traces(arguments.inputs, _window_of(arguments), arguments.output, given_depths(arguments))


def add_run_arguments(parser: Parser) -> Action:
    add = parser.add_argument_group("viewing").add_argument
    page = add("--view", type=Path, metavar="PAGE.html",
               help="make the page, or a .vcd, of this run")
    parser.writes(page)
    _add_window(add)
    return page


def window_for(arguments: Namespace, setup: Setup) -> tuple[int | None, int | None]:
    """The cycles that --view is to show, if it can show this run."""
    if arguments.view and setup.machine.rtl and setup.machine.rtl.check != "exact":
        raise Failure("usage", "--view shows the model, so it needs --rtl-check exact; try --wave")
    return _window_of(arguments)


@contextmanager
def viewed_setup(arguments: Namespace, title: str, report: Report) -> Iterator[Setup]:
    """The set-up for a run. With --view it records a trace, which is shown afterwards."""
    setup = setup_of(arguments)
    window = window_for(arguments, setup)
    if not arguments.view:
        yield setup
        return
    from ..view.show import show_run

    with files.private_folder() as folder:
        trace = setup.probes.trace or folder / "run.trace"
        yield replace(setup, probes=replace(setup.probes, trace=trace))
        show_run(trace, title, window, report.findings, arguments.view)
