# SPDX-License-Identifier: GPL-2.0-or-later
system_ss.add(when: 'CONFIG_COD_NPU', if_true: files(
  'cod-npu.c',
  'cod-npu-clock.c',
  'cod-npu-findings.c',
  'cod-npu-meter.c',
  'cod-npu-recorder.c',
  'cod-npu-report.c',
  'cod-npu-rtl.c',
  'cod-npu-vmstate.c',
  'cod-supervisor.c',
  'npu-check.c',
  'npu-core.c',
  'npu-engines.c',
  'npu-explain.c',
  'npu-rtl.c',
  'npu-rtl-explain.c',
  'npu-trace.c',
))
specific_ss.add(when: 'CONFIG_COD_NPU', if_true: files('cod-cpu.c'))
