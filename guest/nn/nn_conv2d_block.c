/* SPDX-License-Identifier: MIT
 *
 * The inner loop of nn_conv2d(): one block, summed over the whole window at the speed of the bus.
 *
 * Like the loop of npu_gemm(), it does not poll. The bus keeps requests 3 cycles apart on any CPU,
 * and there are enough writes between two commands for the first one to finish.
 */
#include "nn_conv2d_internal.h"

/* A load and a store fill the 3 cycles of a write. A write with no load leaves one cycle free, so
 * each of the loop's other instructions is held in place before such a write. */
#define IN_FREE_CYCLE(variable, value)                                                             \
    do {                                                                                           \
        __asm__ volatile("" : : : "memory");                                                       \
        (variable) = (value);                                                                      \
        __asm__ volatile("" : : "r"(variable) : "memory");                                         \
    } while (0)

NPU_INLINE void send(uintptr_t to, const int8_t *from, const int first, const int end)
{
#pragma GCC unroll 32
    for (int i = first; i < end; i++)
        npu_bus_write(to + 4 * i, ((npu_source_t *)from)[i]);
}

/* While one half of L0A is multiplied, the other is filled with the next step's words. */
NPU_INLINE bool sum_block(nn_panel_t *panel, const int8_t *weights, const int height,
                          const int tiles)
{
    const int32_t *offset = panel->step_offsets + 1;
    const int32_t *const end = panel->end_of_offsets;
    const int8_t *const pixels = panel->pixels;
    const int8_t *words = pixels + (offset == end ? panel->next : *offset);
    const ptrdiff_t step_bytes = panel->step_bytes;
    unsigned half = panel->half;
    uintptr_t other_half = NPU_L0A_DATA(half ^ NPU_HALF_ROWS);
    uint32_t tmul = NPU_CMD_TMUL;
    int32_t ahead = 0; /* the offset of the step after the next */

    if (tiles == 1)
        npu_bus_write(NPU_REG_C_BASE, 0);
    do {
        if (tiles > 1)
            npu_bus_write(NPU_REG_A_BASE, half);
#pragma GCC unroll 8
        for (int tile = 0; tile < tiles; tile++) {
            const bool first = tile == 0;
            const bool last = tile == tiles - 1;

            if (!npu_gemm_engines_free())
                return false;
            send(NPU_L0B_DATA(0), weights + NN_TILE_BYTES * tile, 0, 4);
            send(other_half, words, height * tile / tiles, height * (tile + 1) / tiles);

            if (first)
                IN_FREE_CYCLE(offset, offset + 1);
            if (last)
                IN_FREE_CYCLE(other_half, other_half ^ 4 * NPU_HALF_ROWS);
            npu_bus_write(NPU_REG_CMD, NPU_CMD_LDTILE);

            if (first)
                IN_FREE_CYCLE(ahead, *offset);
            if (last)
                IN_FREE_CYCLE(weights, weights + step_bytes);
            if (tiles > 1)
                npu_bus_write(NPU_REG_C_BASE, tile * height);
            else
                npu_bus_write(NPU_REG_A_BASE, half);

            if (!npu_gemm_engines_free())
                return false;
            if (first && __builtin_expect(offset == end, 0))
                IN_FREE_CYCLE(ahead, panel->next);
            if (tile == npu_min(1, tiles - 1))
                IN_FREE_CYCLE(half, half ^ NPU_HALF_ROWS);
            if (last)
                IN_FREE_CYCLE(words, pixels + ahead);
            npu_bus_write(NPU_REG_CMD, tmul);
        }
        tmul = NPU_CMD_TMUL | NPU_CMD_ACC;
    } while (offset <= end);

    panel->half = half;
    return npu_gemm_wait();
}

/* From a TMUL to the next LDTILE there are 4 writes of L0B and a share of the writes of L0A. */
#define DEFINE_SUM(name, height, tiles)                                                            \
    _Static_assert(3 * (4 + (height) / (tiles) + 1) > (height) + 8, "the TMUL must be over");      \
    static bool name(nn_panel_t *panel, const int8_t *weights)                                     \
    {                                                                                              \
        return sum_block(panel, weights, height, tiles);                                           \
    }

/* Each block is reduced if it does not fit in the buffers. */
/* clang-format off */
#define DEFINE_BLOCK(height, tiles) \
    DEFINE_SUM(sum_##height##x##tiles, NPU_FIT_HEIGHT(height), NPU_FIT_TILES(height, tiles))
#define BLOCK(height, tiles) {NPU_FIT_TILES(height, tiles), sum_##height##x##tiles}

DEFINE_BLOCK(4, 4) DEFINE_BLOCK(4, 2) DEFINE_BLOCK(4, 1)
DEFINE_BLOCK(9, 7) DEFINE_BLOCK(9, 4) DEFINE_BLOCK(9, 2) DEFINE_BLOCK(9, 1)
DEFINE_BLOCK(12, 5) DEFINE_BLOCK(12, 4) DEFINE_BLOCK(12, 2) DEFINE_BLOCK(12, 1)
DEFINE_BLOCK(16, 4) DEFINE_BLOCK(16, 2) DEFINE_BLOCK(16, 1)
DEFINE_BLOCK(18, 3) DEFINE_BLOCK(18, 2) DEFINE_BLOCK(18, 1)
DEFINE_BLOCK(21, 3) DEFINE_BLOCK(21, 2) DEFINE_BLOCK(21, 1)
DEFINE_BLOCK(32, 2) DEFINE_BLOCK(32, 1)

const nn_shape_t nn_conv2d_shapes[] = {
    {NPU_FIT_HEIGHT(4), {BLOCK(4, 4), BLOCK(4, 2), BLOCK(4, 1)}},
    {NPU_FIT_HEIGHT(9), {BLOCK(9, 7), BLOCK(9, 4), BLOCK(9, 2), BLOCK(9, 1)}},
    {NPU_FIT_HEIGHT(12), {BLOCK(12, 5), BLOCK(12, 4), BLOCK(12, 2), BLOCK(12, 1)}},
    {NPU_FIT_HEIGHT(16), {BLOCK(16, 4), BLOCK(16, 2), BLOCK(16, 1)}},
    {NPU_FIT_HEIGHT(18), {BLOCK(18, 3), BLOCK(18, 2), BLOCK(18, 1)}},
    {NPU_FIT_HEIGHT(21), {BLOCK(21, 3), BLOCK(21, 2), BLOCK(21, 1)}},
    {NPU_FIT_HEIGHT(32), {BLOCK(32, 2), BLOCK(32, 1)}},
    {0},
};
/* clang-format on */
