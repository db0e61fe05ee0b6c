# SPDX-License-Identifier: MIT
"""suite --driver: running every case on one submission, and the table of results."""

import math
from dataclasses import replace

from ..cycle_text import cycle_table
from ..diagnose.findings import print_finding
from ..formats import files
from ..jobs.products import multiply
from ..profile.advice import show_advice
from ..profile.counts import sum_of
from ..profile.show import show_profile
from ..report import COUNTERS, FAILED, Failure, Json, Report, say
from ..settings import Machine, Setup
from .cases import Case
from .submission import Submission
from .verdict import Verdict

BASELINES = {"v1": "v1", "v2": "v2", "npu_gemm": "auto"}

# A kernel that never ends is stopped by cycles, not seconds, so that the verdict is the same on
# every host. The allowance covers OpenSBI, and plain loops at -O0 with no multiplier.
START_INSTRUCTIONS = 20_000_000
INSTRUCTIONS_A_MAC = 400


def _baselines(cases: list[Case], machine: Machine, seed: int) -> list[dict[str, int]]:
    """The project's own kernels on the same CPU, in a program with none of the user's code."""
    products = [replace(case.products(seed)[0], kernel=kernel)
                for case in cases for kernel in BASELINES.values()]
    outcome, calls = multiply(products, Setup(Machine(machine.boot, machine.isa, cpu=machine.cpu)))
    if outcome.ending.status:
        raise Failure("emulator", f"the project's own kernels failed: {outcome.ending.message}")
    cycles = (call.counters["cycles"] for call in calls)
    return [{name: next(cycles) for name in BASELINES} for _ in cases]


def _case_json(case: Case, verdict: Verdict, baselines: dict[str, int]) -> Json:
    return {"name": case.name, **dict(zip("mnk", case.shape)), "passed": not verdict.ending.status,
            **verdict.ending._asdict(), "first_wrong": verdict.first_wrong,
            "findings": verdict.outcome.findings,
            **{name: verdict.counters.get(name, 0) for name in COUNTERS}, "baselines": baselines}


def _print_table(results: list[Json], machine: Machine) -> None:
    rows = [["case", "result", "findings", "LDTILE", "TMUL", "cycles", *BASELINES]]
    for result in results:
        counts = [sum(finding["count"] for finding in result["findings"]), result["ldtile"],
                  result["tmul"], result["cycles"], *result["baselines"].values()]
        rows.append([result["name"], "pass" if result["passed"] else "FAIL",
                     *(f"{count:,}" for count in counts)])
    print(cycle_table(rows, [result["cycles"] for result in results], machine, text_columns=2))
    for result in results:
        if not result["passed"]:
            print(f"{result['name']}: {result['message']}", flush=True)


def _merged_findings(results: list[Json]) -> list[Json]:
    merged: dict[object, Json] = {}
    for finding in (finding for result in results for finding in result["findings"]):
        place = (finding["kind"], finding["source"] or finding["pc"])
        merged.setdefault(place, {**finding, "count": 0})["count"] += finding["count"]
    return list(merged.values())


def _conclude(results: list[Json], submission: Submission, machine: Machine, report: Report
              ) -> None:
    report.cpu, report.hertz = machine.cpu.name, machine.cpu.hertz
    report.extra.update(cases=results, function=submission.function, borrowed=submission.borrowed)
    report.counters = {name: sum(result[name] for result in results) for name in COUNTERS}
    report.findings = _merged_findings(results)
    for finding in report.findings:
        calls = [f"{frame['function']} at {frame['source']}" for frame in finding["stack"]]
        print_finding(finding, finding["source"], [f"in {call}" for call in calls])
    _print_table(results, machine)

    if submission.borrowed:
        say(f"note: {submission.function} uses the project's {', '.join(submission.borrowed)}")
    if not report.counters["tmul"]:
        say(f"note: {submission.function} ran no TMUL")
    failed = [result for result in results if not result["passed"]]
    summary = f"{len(results) - len(failed)} passed, {len(failed)} failed"
    if failed:
        # A finding, a trap or a limit explains more than a wrong number does.
        telling = next((result for result in failed if result["status"] != FAILED), failed[0])
        report.fail(telling["status"], telling["reason"], summary)
    else:
        say(summary)


def grade(function: str, cases: list[Case], seed: int, setup: Setup, report: Report) -> None:
    machine, gdb = setup.machine, setup.probes.debugger
    if len(cases) > 1 and (gdb or setup.probes.trace or machine.rtl and machine.rtl.wave):
        raise Failure("usage", "each case is a separate run, so --gdb, --trace and --wave need "
                      "the name of one case, such as 8x8x8")
    report.extra["seed"] = seed
    results: list[Json] = []
    profiles = []
    products_by_shape: dict[tuple[int, ...], Json] = {}
    with files.private_folder() as folder:
        submission = Submission(setup, function, folder)
        for case, baselines in zip(cases, _baselines(cases, machine, seed)):
            allowance = machine.cpu.most_cycles * (START_INSTRUCTIONS
                                                   + INSTRUCTIONS_A_MAC * math.prod(case.shape))
            limits = replace(setup.limits, max_cycles=setup.limits.max_cycles or allowance)
            verdict = submission.run(case.products(seed), seed, limits, quiet=not gdb)
            results.append(_case_json(case, verdict, baselines))
            profiles.append(verdict.profile)
            for product in verdict.products:
                products_by_shape.setdefault(case.shape, product)
            if verdict.ending.reason == "timeout":
                say(f"{case.name} timed out, so the cases after it are not run")
                break
        show_profile(sum_of(profiles), "all the cases", setup, report)
        show_advice(list(products_by_shape.values()), setup, report)
        _conclude(results, submission, machine, report)
