# SPDX-License-Identifier: MIT
"""suite --driver: the cases that someone's kernel has to pass, and the table of results."""

import dataclasses
import itertools
import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..emulator import jobs, machine
from ..formats import files
from ..diagnose.findings import print_finding
from ..options import Options
from ..diagnose.outcome import between
from ..emulator.products import Job, Product, time_allowed
from ..report import COUNTERS, FAILED, Failure, Json, Report, say, table
from .submission import Submission, Verdict

BASELINES = {"v1": "v1", "v2": "v2", "npu_gemm": "auto"}
MAX_NAMED_SIZE = 1024

# A kernel that never ends is stopped by cycles, not seconds, so that the verdict is the same on
# every host. The allowance covers OpenSBI, and plain loops at -O0 with no multiplier.
START_CYCLES = 20_000_000
CYCLES_A_MAC = 400

COURSE_SHAPES = [(4, 4, 4), (8, 8, 8), (16, 16, 16), (32, 32, 32), (64, 64, 64), (8, 4, 12),
                 (4, 12, 8), (12, 8, 4), (24, 20, 36), (72, 8, 8), (8, 72, 8), (8, 8, 264)]
OTHER_SHAPES = [*itertools.product([1, 2, 4, 7, 9], repeat=3), (3, 5, 6), (5, 6, 3), (6, 3, 5),
                (0, 4, 4), (4, 0, 4), (4, 4, 0), (63, 64, 65), (65, 63, 64), (64, 65, 63),
                (129, 5, 5), (5, 129, 5), (5, 5, 129)]


@dataclass(frozen=True)
class Case:
    shape: tuple[int, ...]
    variant: str = ""

    @property
    def name(self) -> str:
        return "x".join(map(str, self.shape)) + (f"-{self.variant}" if self.variant else "")

    def products(self, seed: int) -> list[Product]:
        m, n, k = self.shape
        generator = np.random.default_rng([seed, m, n, k, len(self.variant)])
        values = [-128, -1, 127] if self.variant == "extremes" else range(-128, 128)

        def product() -> Product:
            a, b = (generator.choice(np.array(values, np.int8), size) for size in [(m, k), (k, n)])
            return Product("user", a, b, misalignment=self.variant == "unaligned")

        return [product(), product()] if self.variant == "again" else [product()]


def _named_case(name: str) -> Case:
    match = re.fullmatch(r"(\d{1,9})x(\d{1,9})x(\d{1,9})(?:-(extremes|again|unaligned))?", name)
    if not match or max(map(int, match.groups()[:3])) > MAX_NAMED_SIZE:
        raise Failure("usage", f"with --driver, a case is named like 8x4x12, with sizes up to "
                      f"{MAX_NAMED_SIZE}; '{name}' is not")
    return Case(tuple(map(int, match.groups()[:3])), match[4] or "")


def _cases(options: Options) -> list[Case]:
    if options.names:
        return [_named_case(name) for name in options.names]
    step = options.multiple
    cases = [Case(tuple(size + -size % step for size in shape)) for shape in COURSE_SHAPES]
    cases += [Case((16, 16, 16), "extremes"), Case((8, 8, 8), "again")]
    if options.all_shapes:
        cases += [*map(Case, OTHER_SHAPES), Case((8, 8, 8), "unaligned")]
    return list(dict.fromkeys(cases))


def _baselines(cases: list[Case], options: Options, folder: Path) -> list[dict[str, int]]:
    """The project's own kernels on the same machine, in a program with none of the user's code."""
    own = Options(boot=options.boot, isa=options.isa, cpi=options.cpi)
    products = [dataclasses.replace(case.products(options.seed)[0], kernel=kernel)
                for case in cases for kernel in BASELINES.values()]
    elf = jobs.matmul_program(own)
    outcome = machine.run(machine.Program(elf, elf), own, folder,
                          ram=Job(products, own, folder).ram, timeout=time_allowed(products, own))
    if outcome.status:
        raise Failure("emulator", f"the project's own kernels failed: {outcome.message}")
    cycles = (between(*pair)["cycles"] for pair in zip(outcome.marks[::2], outcome.marks[1::2]))
    return [{name: next(cycles) for name in BASELINES} for _ in cases]


def _case_json(case: Case, verdict: Verdict, baselines: dict[str, int]) -> Json:
    return {"name": case.name, **dict(zip("mnk", case.shape)), "passed": not verdict.status,
            "status": verdict.status, "reason": verdict.reason, "message": verdict.message,
            "first_wrong": verdict.first_wrong, "findings": verdict.outcome.findings(),
            **{name: verdict.counters.get(name, 0) for name in COUNTERS}, "baselines": baselines}


def _print_table(results: list[Json]) -> None:
    rows = [["case", "result", "findings", "LDTILE", "TMUL", "cycles", *BASELINES]]
    for result in results:
        counts = [sum(finding["count"] for finding in result["findings"]), result["ldtile"],
                  result["tmul"], result["cycles"], *result["baselines"].values()]
        rows.append([result["name"], "pass" if result["passed"] else "FAIL",
                     *(f"{count:,}" for count in counts)])
    print(table(rows, text_columns=2))
    for result in results:
        if not result["passed"]:
            print(f"{result['name']}: {result['message']}", flush=True)


def _merged_findings(results: list[Json]) -> list[Json]:
    merged: dict[object, Json] = {}
    for finding in (finding for result in results for finding in result["findings"]):
        place = (finding["kind"], finding["source"] or finding["pc"])
        merged.setdefault(place, {**finding, "count": 0})["count"] += finding["count"]
    return list(merged.values())


def _conclude(results: list[Json], submission: Submission, report: Report) -> None:
    report.extra.update(cases=results, function=submission.function, borrowed=submission.borrowed)
    report.counters = {name: sum(result[name] for result in results) for name in COUNTERS}
    report.findings = _merged_findings(results)
    for finding in report.findings:
        calls = [f"{frame['function']} at {frame['source']}" for frame in finding["stack"]]
        print_finding(finding, finding["source"], [f"in {call}" for call in calls])
    _print_table(results)

    if submission.borrowed:
        say(f"note: {submission.function} uses the project's {', '.join(submission.borrowed)}")
    if not report.counters["tmul"]:
        say(f"note: {submission.function} ran no TMUL")
    failed = [result for result in results if not result["passed"]]
    summary = f"{len(results) - len(failed)} passed, {len(failed)} failed"
    if failed:
        # A finding, a trap or a limit says more than a wrong number does.
        telling = next((result for result in failed if result["status"] != FAILED), failed[0])
        report.fail(telling["status"], telling["reason"], summary)
    else:
        say(summary)


def grade(options: Options, report: Report) -> None:
    cases = _cases(options)
    if len(cases) > 1 and (options.gdb or options.trace or options.wave):
        raise Failure("usage", "each case is a run of its own, so --gdb, --trace and --wave need "
                      "one to be named, such as 8x8x8")
    report.extra["seed"] = options.seed
    results: list[Json] = []
    with files.private_folder() as folder:
        submission = Submission(options, folder)
        for case, baselines in zip(cases, _baselines(cases, options, folder)):
            allowance = options.cpi * (START_CYCLES + CYCLES_A_MAC * math.prod(case.shape))
            limited = dataclasses.replace(options, max_cycles=options.max_cycles or allowance)
            verdict = submission.run(case.products(options.seed), limited, quiet=not options.gdb)
            results.append(_case_json(case, verdict, baselines))
            if verdict.reason == "timeout":
                say(f"{case.name} timed out, so the cases after it are not run")
                break
        _conclude(results, submission, report)
