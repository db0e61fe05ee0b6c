/*
 * The NPU's address map and sizes.  docs/device.md is the reference.
 *
 * SPDX-License-Identifier: MIT
 */

#ifndef NPU_MAP_H
#define NPU_MAP_H

enum {
    NPU_LANES = 4,      /* the array is NPU_LANES x NPU_LANES */
    NPU_ROWS = 64,      /* of L0A, of L0C, and of the tallest TMUL */
    NPU_ALL_LANES = (1 << NPU_LANES) - 1,
};

/* Byte offsets in the window. */
enum {
    NPU_CMD = 0x00,
    NPU_STATUS = 0x04,
    NPU_A_BASE = 0x08,
    NPU_B_BASE = 0x0c,
    NPU_C_BASE = 0x10,
    NPU_M_ROWS = 0x14,
    NPU_L0A = 0x100,
    NPU_L0A_END = 0x200,
    NPU_L0B = 0x200,
    NPU_L0B_END = 0x210,
    NPU_L0C = 0x300,
    NPU_L0C_END = 0x700,
    NPU_WINDOW_SIZE = 0x10000,
};

/* Bits of CMD. */
enum {
    NPU_LDTILE = 1 << 0,
    NPU_TMUL = 1 << 1,
    NPU_ACC = 1 << 2,
};

/* Bits of STATUS. */
enum {
    NPU_BUSY = 1 << 0,
    NPU_DONE = 1 << 1,
};

#endif
