# SPDX-License-Identifier: MIT
"""replay: bus traces, checked against the model in value and in cycle."""

from pathlib import Path

from .. import paths
from ..findings import new_finding, print_finding
from ..options import Options
from ..report import FAILED, Json, Report
from ..traces import pipe_trace

TOTALS = ("cycles", "reads", "writes", "ldtile", "tmul")


def _replay(path: Path) -> tuple[Json, list[Json]]:
    result: Json = {"file": str(path), "passed": True, "difference": None}
    findings = []
    for tag, *fields in pipe_trace(path, [paths.REPLAY]):
        if tag == "finding":
            kind, level, count, cycle, line, *words = fields
            findings.append({**new_finding(kind, level, int(cycle), *words), "count": int(count),
                             "trace": str(path), "line": int(line)})
        elif tag == "difference":
            line, cycle, place, recorded, played = fields
            result["passed"] = False
            result["difference"] = {"line": int(line), "cycle": int(cycle), "place": place,
                                    "recorded": recorded, "played": played}
        elif tag == "totals":
            result.update(zip(TOTALS, map(int, fields)))
    return result, sorted(findings, key=lambda finding: int(finding["line"]))


def _print_result(result: Json) -> None:
    if difference := result["difference"]:
        print(f"FAIL {result['file']}:{difference['line']}: first difference, at "
              f"{difference['place']} in cycle {difference['cycle']}\n"
              f"  trace: {difference['recorded']}\n  model: {difference['played']}", flush=True)
    else:
        print(f"ok   {result['file']}: {result['reads'] + result['writes']:,} accesses", flush=True)


def run(options: Options, report: Report) -> None:
    results = report.extra["traces"] = []
    for path in options.inputs:
        result, findings = _replay(path)
        results.append(result)
        for finding in findings if options.misuse != "off" else []:
            print_finding(finding, f"{path}:{finding['line']}", [])
            report.findings.append(finding)
        for name in TOTALS:
            report.counters[name] = report.counters.get(name, 0) + result[name]
        _print_result(result)
    if failed := sum(not result["passed"] for result in results):
        report.fail(FAILED, "mismatch", f"{failed} of {len(results)} traces do not match")
