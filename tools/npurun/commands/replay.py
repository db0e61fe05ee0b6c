# SPDX-License-Identifier: MIT
"""replay: bus traces, checked in value and in cycle against the model, or against a user's RTL."""

from argparse import Namespace
from pathlib import Path

from .. import events, paths
from ..depths import Depths
from ..diagnose import findings
from ..jobs.suites import run_suites
from ..report import COUNTERS, FAILED, RTL_MISMATCH, Failure, Json, Report, say
from ..rtl import verilator
from ..rtl.differences import describe_difference, difference_json
from ..settings import Design, Limits, Machine, Setup
from .arguments import Parser, add_depths, add_design, design_of, given_depths, misuse_of, seconds

RTL_SECONDS = 120


def add_arguments(parser: Parser) -> None:
    parser.add_argument("inputs", nargs="*", type=Path, metavar="TRACE",
                        help="default, with --rtl: the project's whole set")
    parser.add_argument("--timeout", type=seconds, metavar="SECONDS", help="for each trace")
    parser.add_argument("--misuse", choices=["fail", "warn", "off"], help="off lists no findings")
    add_design(parser)
    add_depths(parser)


def _replay(path: Path, name: Path, design: Design | None, timeout: float | None,
            depths: dict[str, int], lists_findings: bool, report: Report) -> Json:
    from ..emulator.host_tools import depths_option, play

    command: list[str | Path] = [paths.REPLAY, depths_option(depths)]
    if design:
        command += [verilator.library(design), *filter(None, [design.wave])]
    result: Json = {"file": str(path), "difference": None}
    failure = ""
    for event in play(path, command, timeout or (RTL_SECONDS if design else None)):
        match event:
            case events.Finding() if lists_findings:
                finding = {**findings.as_json(event), "trace": str(path), "line": event.line}
                findings.print_finding(finding, f"{path}:{event.line}", [])
                report.findings.append(finding)
            case events.Difference():
                result["difference"] = {"line": event.line, **difference_json(event)}
                failure = f"{event.line}: {describe_difference(event)}"
            case events.Mismatch():
                result["difference"] = vars(event)
                failure = (f"{event.line}: first difference, at {event.place} in cycle "
                           f"{event.cycle}\n  trace: {event.recorded}\n  model: {event.played}")
            case events.Totals():
                result.update(vars(event))
    print(f"FAIL {name}:{failure}" if failure
          else f"pass {name}: {result['reads'] + result['writes']:,} accesses", flush=True)
    return {**result, "passed": not failure}


def run(arguments: Namespace, report: Report) -> None:
    given, design, misuse = arguments.inputs, design_of(arguments), misuse_of(arguments)
    depths = given_depths(arguments)
    machine = Machine(misuse=misuse, rtl=design, depths=Depths(**depths))
    if design and design.check != "exact":
        if given:
            raise Failure("usage", "a trace records waits that depend on timing, so it needs "
                          "--rtl-check exact; name no trace to be graded with the guest suites")
        say("the traces depend on timing, so the guest suites are run instead")
        run_suites([], Setup(machine, limits=Limits(arguments.timeout)), report)
        return
    if not given and not design:
        raise Failure("usage", "name a trace, or give --rtl to run the project's whole set")
    traces = given or sorted(paths.TRACES.glob("*/*.trace"))
    if arguments.wave and len(traces) > 1:
        raise Failure("usage", "--wave records one run, so name one trace")

    results = report.extra["traces"] = []
    for path in traces:
        # The misuse in the project's own set is deliberate, and says nothing about the RTL.
        results.append(_replay(path, path if given else path.relative_to(paths.TRACES), design,
                               arguments.timeout, depths, given and misuse != "off", report))
        report.counters = {name: sum(result.get(name, 0) for result in results)
                           for name in COUNTERS}

    differences = [result["difference"] for result in results if result["difference"]]
    summary = f"{len(differences)} of {len(results)} traces do not match"
    if any("actual" in difference for difference in differences):
        report.fail(RTL_MISMATCH, "rtl-mismatch", summary)
    elif differences:
        report.fail(FAILED, "mismatch", summary)
