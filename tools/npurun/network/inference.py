# SPDX-License-Identifier: MIT
"""Running a network in the guest."""

import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import paths
from ..build import cache, guest
from ..definitions import MIB, RAM_BASE
from ..diagnose.outcome import Marks, run_program
from ..emulator.command_line import Program
from ..emulator.ram import Ram
from ..events import Mark
from ..formats import files, matrices
from ..profile.show import show_profile
from ..report import FAILED, Failure, Json, Report
from ..settings import Machine, Setup
from . import tflite
from .generate import Network, compile_model
from .quantise import quantised

START_SECONDS = 20
# At least ten times what a slow host takes for one multiplication or output, without a multiplier.
SECONDS_AN_OPERATION = {True: 3e-7, False: 3e-6}  # by whether the layer runs on the NPU
SECONDS_AN_OUTPUT = 2e-5


def _job_address(machine: Machine) -> int:
    return RAM_BASE + (7 if machine.board else 96) * MIB


def _room_for_samples(machine: Machine) -> int:
    """Past 1 GiB of RAM, QEMU would put the device tree in the middle of them."""
    return MIB - 4 if machine.board else 512 * MIB


def load(path: Path, machine: Machine, on_npu: bool) -> Network:
    most_bytes = (5 if machine.board else 40) * MIB
    return compile_model(str(path), tflite.read_file(path), on_npu, most_bytes)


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


def read_samples(path: Path, network: Network, machine: Machine
                 ) -> tuple[NDArray[np.int8], tuple[int, ...]]:
    """A row for each sample, and the shape that their results will have."""
    size = network.source.size

    def check_shape(shape: tuple[int, ...]) -> None:
        if _result_shape(shape, network) is None or 0 in shape:
            raise Failure("bad-input", f"{path} has shape {shape}, but the model takes "
                          f"{network.source.shape}, or several of those along the first axis")
        most = _room_for_samples(machine) // (size + network.result.size)
        if np.prod(shape, dtype=object) > most * size:
            raise Failure("bad-input", f"{path} has too many samples; the guest holds {most:,}")

    with files.open_input(path) as stream:
        array: NDArray[Any] = matrices.read_npy(path, stream, check_shape)
    if array.dtype.kind == "f":
        if np.isnan(array).any():
            raise Failure("bad-input", f"{path}: index {np.argwhere(np.isnan(array))[0]} is NaN")
        array = quantised(array, network.source)
    elif found := matrices.first_non_int8(array):
        raise Failure("bad-input", f"{path}: index {list(found[0])}: {array[found[0]]} "
                      f"{found[1]}; to have values quantised, save them as floats")
    return array.astype(np.int8).reshape(-1, size), _result_shape(array.shape, network) or ()


def _program(network: Network, setup: Setup, folder: Path) -> Path:
    source = folder / "model.c"
    source.write_text(network.model_c())
    sources = [paths.GUEST / "jobs" / "infer.c", source]
    build, target, ram_end = setup.build, setup.machine.target(), _job_address(setup.machine)
    if build.driver or build.cflags or setup.probes.debugger:
        return guest.user_program([*sources, *build.driver], target, list(build.cflags), folder,
                                  ram_end, sanitize=build.sanitize)
    return guest.project_program("model-" + cache.digest([source.read_bytes()]), sources, target,
                                 ram_end)


def _layer_results(network: Network, marks: list[Mark]) -> list[Json]:
    results = []
    for layer, before, after in zip(network.layers, marks, marks[1:]):
        counts = after.since(before)
        results.append({"operator": layer.operator, "shape": list(layer.output.shape),
                        "macs": layer.macs, "npu": counts["tmul"] > 0, **counts})
    return results


def infer(network: Network, samples: NDArray[np.int8], setup: Setup, report: Report
          ) -> NDArray[np.int8] | None:
    """A row of results for each sample, or None if the run failed. The report's counters and
    layers are those of the first sample."""
    address = _job_address(setup.machine)
    results_at, results_size = address + 4 + samples.size, len(samples) * network.result.size
    seconds = sum(layer.macs * SECONDS_AN_OPERATION[layer.on_npu]
                  + layer.output.size * SECONDS_AN_OUTPUT for layer in network.layers)
    with files.private_folder() as folder:
        elf = _program(network, setup, folder)
        ram = Ram(folder, results_at + results_size)
        ram.write(address, struct.pack("<I", len(samples)) + samples.tobytes())
        outcome = run_program(Program(elf, elf, ram), setup,
                              seconds=START_SECONDS + round(seconds * len(samples)),
                              marks=Marks(len(network.layers) + 1,
                                          "main" if setup.build.driver else None))
        marks = outcome.marks
        if outcome.ending.status or len(marks) <= len(network.layers):
            show_profile(outcome.profile.whole(), "the whole run", setup, report)
        else:
            show_profile(outcome.profile.between(marks[0], marks[-1]), "the first sample", setup,
                         report)
        outcome.fill(report)
        results = np.frombuffer(ram.read(results_at, results_size), np.int8)
    if report.reason == "exit" or not report.status and len(marks) <= len(network.layers):
        report.fail(FAILED, "failed", "a layer failed, or BUSY stayed 1")
    if report.status:
        return None
    report.counters = marks[-1].since(marks[0])
    report.extra.update(samples=len(samples), layers=_layer_results(network, marks))
    return results.reshape(len(samples), -1)
