# SPDX-License-Identifier: MIT
"""replay: bus traces, checked in value and in cycle against the model, or against a user's RTL."""

import dataclasses
from pathlib import Path

from .. import paths
from ..rtl import verilator
from ..diagnose.findings import new_finding, print_finding
from ..options import Options
from ..report import FAILED, RTL_MISMATCH, Failure, Json, Report, say
from ..formats.traces import pipe_trace
from . import suite

TOTALS = ("cycles", "reads", "writes", "ldtile", "tmul")
RTL_KEYS = ("access", "expected", "actual", "command", "hint")
RTL_SECONDS = 120


def _command(options: Options) -> list[str | Path]:
    if not options.rtl:
        return [paths.REPLAY]
    return [paths.REPLAY, verilator.library(options), *filter(None, [options.wave])]


def _replay(path: Path, options: Options) -> tuple[Json, list[Json]]:
    result: Json = {"file": str(path), "difference": None}
    findings = []
    seconds = options.timeout or (RTL_SECONDS if options.rtl else None)
    for tag, *fields in pipe_trace(path, _command(options), seconds):
        if tag == "finding":
            kind, level, count, cycle, line, *words = fields
            findings.append({**new_finding(kind, level, int(cycle), *words), "count": int(count),
                             "trace": str(path), "line": int(line)})
        elif tag in ("difference", "rtl-difference"):
            keys = RTL_KEYS if tag == "rtl-difference" else ("place", "recorded", "played")
            result["difference"] = {"line": int(fields[0]), "cycle": int(fields[1]),
                                    **dict(zip(keys, fields[2:]))}
        elif tag == "totals":
            result.update(zip(TOTALS, map(int, fields)))
    result["passed"] = not result["difference"]
    return result, sorted(findings, key=lambda finding: int(finding["line"]))


def _print_result(result: Json, name: Path) -> None:
    difference = result["difference"]
    if not difference:
        print(f"pass {name}: {result['reads'] + result['writes']:,} accesses", flush=True)
    elif "actual" in difference:
        print(f"FAIL {name}:{difference['line']}: {verilator.describe(difference)}", flush=True)
    else:
        print(f"FAIL {name}:{difference['line']}: first difference, at "
              f"{difference['place']} in cycle {difference['cycle']}\n"
              f"  trace: {difference['recorded']}\n  model: {difference['played']}", flush=True)


def _grade_with_suites(options: Options, report: Report) -> None:
    if options.inputs:
        raise Failure("usage", "a trace records waits that depend on timing, so it needs "
                      "--rtl-check exact; leave it out to be graded with the guest suites")
    say("the traces depend on timing, so the guest suites are run instead")
    suite.run(dataclasses.replace(options, command="suite"), report)


def run(options: Options, report: Report) -> None:
    if options.rtl and options.rtl_check != "exact":
        _grade_with_suites(options, report)
        return
    if not options.inputs and not options.rtl:
        raise Failure("usage", "name a trace, or give --rtl to run the project's whole set")
    traces = options.inputs or sorted(paths.TRACES.glob("*/*.trace"))
    if options.wave and len(traces) > 1:
        raise Failure("usage", "--wave records one run, so name one trace")

    results = report.extra["traces"] = []
    for path in traces:
        result, findings = _replay(path, options)
        results.append(result)
        # The misuse in the project's own set is deliberate, and says nothing about the RTL.
        for finding in findings if options.inputs and options.misuse != "off" else []:
            print_finding(finding, f"{path}:{finding['line']}", [])
            report.findings.append(finding)
        for name in TOTALS:
            report.counters[name] = report.counters.get(name, 0) + result[name]
        _print_result(result, path if options.inputs else path.relative_to(paths.TRACES))

    differences = [result["difference"] for result in results if result["difference"]]
    summary = f"{len(differences)} of {len(results)} traces do not match"
    if any("actual" in difference for difference in differences):
        report.fail(RTL_MISMATCH, "rtl-mismatch", summary)
    elif differences:
        report.fail(FAILED, "mismatch", summary)
