# SPDX-License-Identifier: MIT
"""suite --view: one case, run again with a trace, in the viewer."""

from dataclasses import dataclass, replace
from pathlib import Path

from ..formats import files
from ..jobs.products import multiply
from ..report import say
from ..settings import Limits, Probes
from ..view.show import Window, show_run
from .results import Result, smallest_first
from .submission import Submission

SHOWN_OF_A_HANG = 50_000  # instructions


@dataclass(frozen=True)
class Page:
    path: Path
    window: Window


def view_case(submission: Submission, results: list[Result], seed: int, page: Page) -> None:
    """Shows the smallest case that fails, in the run in which it fails, or else the smallest."""
    ordered = smallest_first(results)
    result = next((one for one in ordered if one.failed), ordered[0])
    assert result.deciding
    elf, setup = result.repeated_with or (submission.elf, submission.unwatched)
    first_run, limit = result.deciding.outcome, None
    if result.deciding.hangs:
        start = first_run.marks[-1].totals["cycles"] if first_run.marks else 0
        limit = start + setup.machine.cpu.most_cycles * (SHOWN_OF_A_HANG + result.case.size)
    with files.private_folder() as folder:
        traced = replace(setup, limits=Limits(setup.limits.timeout, limit),
                         probes=Probes(trace=folder / "run.trace"))
        outcome, _ = multiply(result.case.products(seed), traced, user_program=elf, seed=seed,
                              output=lambda data: None, quiet=True)
        say(f"the viewer shows {result.case.name}")
        show_run(folder / "run.trace", f"{submission.function}, {result.case.name}", page.window,
                 outcome.findings, page.path)
