# SPDX-License-Identifier: GPL-2.0-or-later
system_ss.add(when: 'CONFIG_COD_NPU', if_true: files(
  'hw/cod-npu.c',
  'hw/cod-npu-clock.c',
  'hw/cod-npu-findings.c',
  'hw/cod-npu-meter.c',
  'hw/cod-npu-recorder.c',
  'hw/cod-npu-report.c',
  'hw/cod-npu-rtl.c',
  'hw/cod-npu-vmstate.c',
  'hw/cod-supervisor.c',
  'check/npu-check.c',
  'model/npu-core.c',
  'model/npu-engines.c',
  'check/npu-explain.c',
  'cosim/npu-rtl.c',
  'cosim/npu-rtl-explain.c',
  'trace/npu-trace.c',
))
specific_ss.add(when: 'CONFIG_COD_NPU', if_true: files('hw/cod-cpu.c'))
