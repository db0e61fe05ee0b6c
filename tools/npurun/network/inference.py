# SPDX-License-Identifier: MIT
"""Running a network in the guest."""

import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import paths
from ..build import cache, guest
from ..emulator import console, machine
from ..formats import files, matrices
from ..options import Options
from ..diagnose.outcome import between
from ..report import FAILED, Failure, Json, Report
from . import tflite
from .generate import Network, compile_model
from .quantise import quantised

START_SECONDS = 20
# Ten times and more what a slow host takes for one multiplication or output, without a multiplier.
SECONDS_AN_OPERATION = {"auto": 3e-7, "sw": 3e-6}
SECONDS_AN_OUTPUT = 2e-5


def _job_address(options: Options) -> int:
    return guest.RAM_BASE + (7 if options.board else 96) * guest.MIB


def _room_for_samples(options: Options) -> int:
    """Past 1 GiB of RAM, QEMU would put the device tree in the middle of them."""
    return guest.MIB - 4 if options.board else 512 * guest.MIB


def load(path: Path, options: Options) -> Network:
    most_bytes = (5 if options.board else 40) * guest.MIB
    return compile_model(str(path), tflite.read_file(path), options.kernel != "sw", most_bytes)


def _result_shape(given: tuple[int, ...], network: Network) -> tuple[int, ...] | None:
    one, result = network.source.shape, network.result.shape
    if given == one or (1, *given) == one:
        return result
    if given[1:] == one:
        return (given[0], *result)
    if given and one and given[1:] == one[1:] and given[0] % one[0] == 0:
        # Stacked along the batch axis, and so is the result if it has one.
        count = given[0] // one[0]
        return (given[0], *result[1:]) if result[:1] == one[:1] else (count, *result)
    return None


def read_samples(path: Path, network: Network, options: Options
                 ) -> tuple[NDArray[np.int8], tuple[int, ...]]:
    """A row for each sample, and the shape that their results will have."""
    size = network.source.size

    def check_shape(shape: tuple[int, ...]) -> None:
        if _result_shape(shape, network) is None or 0 in shape:
            raise Failure("bad-input", f"{path} has shape {shape}, but the model takes "
                          f"{network.source.shape}, or several of those along the first axis")
        most = _room_for_samples(options) // (size + network.result.size)
        if np.prod(shape, dtype=object) > most * size:
            raise Failure("bad-input", f"{path} has too many samples; the guest holds {most:,}")

    with files.open_input(path) as stream:
        array: NDArray[Any] = matrices.read_npy(path, stream, check_shape)
    if array.dtype.kind == "f":
        if np.isnan(array).any():
            raise Failure("bad-input", f"{path}: index {np.argwhere(np.isnan(array))[0]} is NaN")
        array = quantised(array, network.source)
    elif misfit := matrices.first_misfit(array):
        raise Failure("bad-input", f"{path}: index {list(misfit[0])}: {array[misfit[0]]} "
                      f"{misfit[1]}; to have values quantised, save them as floats")
    return array.astype(np.int8).reshape(-1, size), _result_shape(array.shape, network) or ()


def _program(network: Network, options: Options, folder: Path) -> Path:
    source = folder / "model.c"
    source.write_text(network.model_c())
    sources = [paths.GUEST / "jobs" / "infer.c", source]
    target = guest.target_for(options)
    if options.driver or options.cflags or options.gdb:
        return guest.user_program([*sources, *options.driver], target, options.cflags, folder,
                                  _job_address(options))
    name = "model-" + cache.digest([source.read_bytes()])
    return guest.project_program(name, sources, target, _job_address(options))


def _layer_results(network: Network, marks: list[Json]) -> list[Json]:
    results = []
    for layer, before, after in zip(network.layers, marks, marks[1:]):
        counts = between(before, after)
        results.append({"operator": layer.operator, "shape": list(layer.output.shape),
                        "macs": layer.macs, "npu": counts["tmul"] > 0, **counts})
    return results


def infer(network: Network, samples: NDArray[np.int8], options: Options, report: Report
          ) -> NDArray[np.int8] | None:
    """A row of results for each sample, or None if the run failed. The report's counters and
    layers are those of the first sample."""
    address = _job_address(options)
    results_at, results_size = address + 4 + samples.size, len(samples) * network.result.size
    seconds = sum(layer.macs * SECONDS_AN_OPERATION[options.kernel]
                  + layer.output.size * SECONDS_AN_OUTPUT for layer in network.layers)
    with files.private_folder() as folder:
        elf = _program(network, options, folder)
        ram = machine.Ram(folder, results_at + results_size)
        ram.write(address, struct.pack("<I", len(samples)) + samples.tobytes())
        outcome = machine.run(machine.Program(elf, elf), options, folder, ram=ram,
                              timeout=START_SECONDS + round(seconds * len(samples)),
                              output=console.to_stderr)
        outcome.fill(report)
        results = np.frombuffer(ram.read(results_at, results_size), np.int8)
    if report.reason == "exit" or not report.status and len(outcome.marks) <= len(network.layers):
        report.fail(FAILED, "failed", "a layer failed, or BUSY never fell")
    if report.status:
        return None
    report.counters = between(outcome.marks[0], outcome.marks[-1])
    report.extra.update(samples=len(samples), layers=_layer_results(network, outcome.marks))
    return results.reshape(len(samples), -1)
