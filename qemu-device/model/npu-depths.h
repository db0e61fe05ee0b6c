/*
 * The number of rows in each buffer.
 *
 * SPDX-License-Identifier: MIT
 */

#ifndef NPU_DEPTHS_H
#define NPU_DEPTHS_H

#include <stdbool.h>
#include <stdint.h>

#include "npu-map.h"

typedef struct NpuDepths {
    uint32_t l0a;
    uint32_t l0b;
    uint32_t l0c;
} NpuDepths;

/* An initialiser. */
#define NPU_DEFAULT_DEPTHS \
    { NPU_L0A_DEFAULT_DEPTH, NPU_L0B_DEFAULT_DEPTH, NPU_L0C_DEFAULT_DEPTH }

static inline bool npu_same_depths(NpuDepths a, NpuDepths b)
{
    return a.l0a == b.l0a && a.l0b == b.l0b && a.l0c == b.l0c;
}

static inline bool npu_depths_are_default(NpuDepths depths)
{
    return npu_same_depths(depths, (NpuDepths) NPU_DEFAULT_DEPTHS);
}

static inline bool npu_depth_valid(uint64_t depth, uint32_t most)
{
    return depth >= NPU_MIN_DEPTH && depth <= most && !(depth & (depth - 1));
}

/* The most rows that one TMUL can have. */
static inline unsigned npu_tallest_tmul(NpuDepths depths)
{
    return depths.l0a < depths.l0c ? depths.l0a : depths.l0c;
}

/* @row modulo @depth, without a division. */
static inline unsigned npu_wrap(unsigned row, unsigned depth)
{
    return row & (depth - 1);
}

/* Do @count rows from @first run past the end of a buffer? */
static inline bool npu_wraps(unsigned first, unsigned count, unsigned depth)
{
    return first + count > depth;
}

#endif
