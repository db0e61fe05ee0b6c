# SPDX-License-Identifier: MIT
"""infer: an int8 TensorFlow Lite network, run in the guest."""

import sys
from pathlib import Path

from ..formats import files, matrices
from ..network import inference
from ..network.generate import BANNER
from ..options import Options
from ..report import Failure, Json, Report, table


def _emit(folder: Path, sources: dict[str, str]) -> None:
    for path in (folder / name for name in sources):
        if path.exists() and not (path.is_file() and path.read_bytes().startswith(BANNER.encode())):
            raise Failure("bad-output", f"will not overwrite {path}, which was not generated")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Failure("bad-output", f"cannot make the folder {folder}: {error.strerror}") from None
    for name, text in sources.items():
        files.write_file(folder / name, text.encode())


def _layer_table(layers: list[Json]) -> str:
    def counts(cycles: int, macs: int) -> list[str]:
        return [f"{cycles:,}", f"{macs:,}", f"{macs / cycles:.2f}"]

    rows = [["layer", "operator", "output", "runs on", "cycles", "MACs", "MAC/cycle"]]
    for number, layer in enumerate(layers):
        rows.append([str(number), layer["operator"], "x".join(map(str, layer["shape"])),
                     "NPU" if layer["npu"] else "CPU", *counts(layer["cycles"], layer["macs"])])
    totals = (sum(layer[key] for layer in layers) for key in ("cycles", "macs"))
    return table([*rows, ["all", "", "", "", *counts(*totals)]], text_columns=4)


def run(options: Options, report: Report) -> None:
    model, given = options.inputs
    network = inference.load(model, options)
    samples, shape = inference.read_samples(given, network, options)
    if options.emit:
        _emit(options.emit, network.sources(samples[0]))
    results = inference.infer(network, samples, options, report)
    if results is None:
        return
    # Standard output carries the result: the numbers, or the table if they go to a file.
    print(_layer_table(report.extra["layers"]), file=sys.stdout if options.output else sys.stderr)
    if not options.output:
        matrices.write_csv(sys.stdout.buffer, results)
    elif options.output.suffix.lower() == ".npy":
        matrices.write_array(options.output, results.reshape(shape))
    else:
        matrices.write_array(options.output, results)
