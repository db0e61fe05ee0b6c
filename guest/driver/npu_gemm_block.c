/* SPDX-License-Identifier: MIT
 *
 * The inner loop: one block of C, summed over all of K at the speed of the bus.
 *
 * It never polls. The bus keeps requests at least BUS_SPACING cycles apart, whatever the CPU, so
 * the writes that have to be made anyway prove that a command is over:
 *
 *   LDTILE is busy for 5 cycles, so one write in between makes the TMUL after it safe.
 *   TMUL is busy for rows + 8 cycles, which the next tile of B and a share of A fill.
 *   TMUL reads a row of L0A each cycle, so writes that start at row 0 after it never catch up.
 */
#include "npu_gemm_internal.h"

#define BUS_SPACING 3
#define TMUL_BUSY_CYCLES(rows) ((rows) + 8)

/* An empty statement that makes the compiler work out `value` here. A write of a register or a
 * command has no load before it, which leaves the CPU a free cycle for such bookkeeping. */
#define HERE(value) __asm__ volatile("" : "+r"(value))

/* Hardware with other timing gets a real wait wherever the loop relies on the bus. */
NPU_INLINE bool engines_free(void)
{
#ifdef NPU_GEMM_POLL
    return npu_gemm_wait();
#else
    return true;
#endif
}

/* `height`, `tiles` and `packed` are constants in each copy, so the inner loops unroll fully and
 * nearly every address is a register plus a constant. */
NPU_INLINE bool sum_block(npu_panel_t *panel, const int8_t *b, const int height, const int tiles,
                          const bool packed)
{
    const ptrdiff_t a_row = panel->a_row;
    const ptrdiff_t a_step = panel->a_step;
    const ptrdiff_t b_step = 4 * panel->b_row;
    const int8_t *const a_first = panel->a;
    const int8_t *b_rows[4] = {b, b + panel->b_row, b + 2 * panel->b_row, b + 3 * panel->b_row};
    const int8_t *a = a_first;
    unsigned half = panel->half;
    uintptr_t other_half = NPU_L0A_DATA(half ^ NPU_HALF_ROWS);
    uint32_t tmul = NPU_CMD_TMUL;
    int steps_left = panel->steps;

    if (tiles == 1)
        npu_bus_write(NPU_REG_C_BASE, 0);
    do {
        if (tiles > 1)
            npu_bus_write(NPU_REG_A_BASE, half);
        /* Each step fetches the next one's A. The last fetches step 0, for the next block. */
        a += a_step;
        if (__builtin_expect(--steps_left == 0, 0))
            a = a_first;
        const int8_t *a_word = a;

#pragma GCC unroll 4
        for (int tile = 0; tile < tiles; tile++) {
            const bool last = tile == tiles - 1;

            if (!engines_free())
                return false;
#pragma GCC unroll 4
            for (int k = 0; k < 4; k++)
                npu_bus_write(NPU_L0B_DATA(k), ((npu_source_t *)b_rows[k])[tile]);
#pragma GCC unroll 32
            for (int i = height * tile / tiles; i < height * (tile + 1) / tiles; i++) {
                if (packed) {
                    npu_bus_write(other_half + 4 * i, ((npu_source_t *)a)[i]);
                } else {
                    npu_bus_write(other_half + 4 * i, *(npu_source_t *)a_word);
                    a_word += a_row;
                    HERE(a_word);
                }
            }

            if (last) {
                b_rows[0] += b_step;
                HERE(b_rows[0]);
            }
            npu_bus_write(NPU_REG_CMD, NPU_CMD_LDTILE);
            if (last) {
                b_rows[1] += b_step;
                HERE(b_rows[1]);
            }
            if (tiles > 1)
                npu_bus_write(NPU_REG_C_BASE, tile * NPU_TILE_PITCH(tiles));
            else
                npu_bus_write(NPU_REG_A_BASE, half);
            if (!engines_free())
                return false;
            if (tile == 0) {
                half ^= NPU_HALF_ROWS;
                HERE(half);
            }
            npu_bus_write(NPU_REG_CMD, tmul);
        }
        b_rows[2] += b_step;
        b_rows[3] += b_step;
        other_half ^= 4 * NPU_HALF_ROWS;
        tmul = NPU_CMD_TMUL | NPU_CMD_ACC;
    } while (steps_left > 0);

    panel->half = half;
    return npu_gemm_wait();
}

/* Tall blocks reuse B and wide ones reuse A. L0C holds 64 rows of tiles in all. */
#define EACH_SHAPE(X)                                                                              \
    X(32, 2) X(32, 1) X(21, 3) X(21, 2) X(21, 1) X(16, 4) X(16, 2) X(16, 1) X(12, 4) X(12, 2)      \
    X(12, 1) X(8, 4) X(8, 2) X(8, 1) X(4, 4) X(4, 2) X(4, 1)

#define DEFINE_SHAPE(height, tiles)                                                                \
    _Static_assert((height) <= NPU_TILE_PITCH(tiles), "the block must fit in L0C");                \
    _Static_assert(BUS_SPACING * (4 + (height) / (tiles) + 1) > TMUL_BUSY_CYCLES(height),          \
                   "the writes between a TMUL and the next LDTILE must outlast the TMUL");         \
    static bool packed_##height##x##tiles(npu_panel_t *panel, const int8_t *b)                     \
    {                                                                                              \
        return sum_block(panel, b, height, tiles, true);                                           \
    }                                                                                              \
    static bool in_place_##height##x##tiles(npu_panel_t *panel, const int8_t *b)                   \
    {                                                                                              \
        return sum_block(panel, b, height, tiles, false);                                          \
    }

#define LIST_SHAPE(height, tiles)                                                                  \
    {height, tiles, packed_##height##x##tiles, in_place_##height##x##tiles},

EACH_SHAPE(DEFINE_SHAPE)

const npu_block_shape_t npu_block_shapes[] = {EACH_SHAPE(LIST_SHAPE){0}};

const npu_block_shape_t *npu_block_shape_for(int rows)
{
    const npu_block_shape_t *best = npu_block_shapes;

    for (const npu_block_shape_t *shape = best; shape->height >= rows; shape++) {
        if (shape->height < best->height)
            best = shape;
    }
    return best;
}
