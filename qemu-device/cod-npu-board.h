/*
 * What a machine needs to know to plug in the teaching NPU
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_MISC_COD_NPU_BOARD_H
#define HW_MISC_COD_NPU_BOARD_H

#define TYPE_COD_NPU "cod-npu"

/* MMIO region 0 is the hardware.  Region 1 exists only in the emulator. */
#define COD_NPU_WINDOW_SIZE 0x10000
#define COD_NPU_METER_SIZE 0x1000

#endif
