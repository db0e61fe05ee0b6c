# SPDX-License-Identifier: GPL-2.0-or-later
# scripts/build-qemu.sh copies this folder to hw/misc/cod-npu in QEMU's source,
# and adds guest/runtime/npu-abi.h to it.
system_ss.add(when: 'CONFIG_COD_NPU', if_true: files(
  'model/npu-core.c',
  'model/npu-engines.c',
  'check/npu-check.c',
  'check/npu-explain.c',
  'trace/npu-trace.c',
  'cosim/npu-rtl-explain.c',
  'cosim/npu-rtl.c',
  'timing/cpu-decode.c',
  'timing/cpu-description.c',
  'timing/cpu-timing.c',
  'hw/cod-npu-hw-vmstate.c',
  'hw/cod-npu-hw.c',
  'harness/cod-calls.c',
  'harness/cod-clock.c',
  'harness/cod-described-cpu.c',
  'harness/cod-dump.c',
  'harness/cod-findings.c',
  'harness/cod-meter.c',
  'harness/cod-npu.c',
  'harness/cod-profiler.c',
  'harness/cod-recorder.c',
  'harness/cod-regions.c',
  'harness/cod-report.c',
  'harness/cod-rtl.c',
  'harness/cod-run.c',
  'harness/cod-supervisor.c',
  'harness/cod-timer.c',
))
system_ss.add(when: 'CONFIG_COD_NPU', if_true: dependency('inih'))
specific_ss.add(when: 'CONFIG_COD_NPU', if_true: files(
  'harness/cod-cpu.c',
  'harness/cod-cpu-costs.c',
  'harness/cod-steps.c',
))
