/* SPDX-License-Identifier: MIT
 *
 * The inner loop: one block of C, summed over all of K at the speed of the bus.
 *
 * It never polls. The bus keeps requests at least BUS_SPACING cycles apart, whatever the CPU, so
 * the writes that have to be made anyway guarantee that a command has finished:
 *
 *   LDTILE is busy for 5 cycles, so one write in between makes the TMUL after it safe.
 *   TMUL is busy for rows + 8 cycles, spent writing the next tile of B and part of A.
 *   TMUL reads a row of L0A each cycle, so writes that start at row 0 after it never catch up.
 */
#include "npu_gemm_internal.h"

#define BUS_SPACING 3
#define TMUL_BUSY_CYCLES(rows) ((rows) + 8)

/* A write of a register or a command has no load before it, which leaves the CPU a free cycle. This
 * is an assignment that the compiler must leave where it stands, so that it can use one. */
#define SET_HERE(variable, value)                                                                  \
    do {                                                                                           \
        __asm__ volatile("" : "+r"(variable) : : "memory");                                        \
        (variable) = (value);                                                                      \
        __asm__ volatile("" : "+r"(variable) : : "memory");                                        \
    } while (0)

/* Hardware with other timing gets a real wait wherever the loop relies on the bus. */
NPU_INLINE bool engines_free(void)
{
#ifdef NPU_GEMM_POLL
    return npu_gemm_wait();
#else
    return true;
#endif
}

/* Writes rows first..end-1 of one step of A to the half of L0A at `half`. */
NPU_INLINE void fetch_a(uintptr_t half, const int8_t **a, ptrdiff_t a_row, const int first,
                        const int end, const bool packed)
{
#pragma GCC unroll 32
    for (int i = first; i < end; i++) {
        npu_bus_write(half + 4 * i, ((npu_source_t *)*a)[packed ? i : 0]);
        if (!packed)
            SET_HERE(*a, *a + a_row);
    }
}

/* `height`, `tiles` and `packed` are constants in each copy, so the inner loops unroll fully and
 * nearly every address is a register plus a constant. */
NPU_INLINE bool sum_block(npu_panel_t *panel, const int8_t *b, const int height, const int tiles,
                          const bool packed)
{
    const ptrdiff_t a_row = panel->a_row;
    const ptrdiff_t a_step = packed ? panel->a_step : panel->a_step - height * a_row;
    const ptrdiff_t b_step = 4 * panel->b_row;
    const int8_t *b_rows[4] = {b, b + panel->b_row, b + 2 * panel->b_row, b + 3 * panel->b_row};
    const int8_t *a = panel->a + panel->a_step;
    unsigned half = panel->half;
    uintptr_t other_half = NPU_L0A_DATA(half ^ NPU_HALF_ROWS);
    uint32_t tmul = NPU_CMD_TMUL;
    int steps_left = panel->steps - 1;

    if (tiles == 1)
        npu_bus_write(NPU_REG_C_BASE, 0);
    do {
        /* Each step fetches the next one's A. The last fetches step 0, for the next block. */
        if (__builtin_expect(steps_left == 0, 0))
            a = panel->a;
        if (tiles > 1)
            npu_bus_write(NPU_REG_A_BASE, half);

#pragma GCC unroll 4
        for (int tile = 0; tile < tiles; tile++) {
            const bool last = tile == tiles - 1;

            if (!engines_free())
                return false;
#pragma GCC unroll 4
            for (int k = 0; k < 4; k++)
                npu_bus_write(NPU_L0B_DATA(k), ((npu_source_t *)b_rows[k])[tile]);
            fetch_a(other_half, &a, a_row, height * tile / tiles, height * (tile + 1) / tiles,
                    packed);

            if (last)
                SET_HERE(b_rows[0], b_rows[0] + b_step);
            npu_bus_write(NPU_REG_CMD, NPU_CMD_LDTILE);

            if (last)
                SET_HERE(b_rows[1], b_rows[1] + b_step);
            else if (tile == 0)
                SET_HERE(half, half ^ NPU_HALF_ROWS);
            if (tiles > 1)
                npu_bus_write(NPU_REG_C_BASE, tile * NPU_TILE_PITCH(tiles));
            else
                npu_bus_write(NPU_REG_A_BASE, half);

            if (!engines_free())
                return false;
            if (last)
                SET_HERE(b_rows[2], b_rows[2] + b_step);
            else if (tile == 0)
                SET_HERE(steps_left, steps_left - 1);
            npu_bus_write(NPU_REG_CMD, tmul);
        }
        if (tiles == 1) {
            half ^= NPU_HALF_ROWS;
            steps_left--;
        }
        b_rows[3] += b_step;
        a += a_step;
        other_half ^= 4 * NPU_HALF_ROWS;
        tmul = NPU_CMD_TMUL | NPU_CMD_ACC;
    } while (steps_left >= 0);

    panel->half = half;
    return npu_gemm_wait();
}

#define DEFINE_BLOCK(height, tiles)                                                                \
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

/* Tall blocks reuse B and wide ones reuse A. L0C holds 64 rows of tiles in all. */
/* clang-format off */
DEFINE_BLOCK(4, 4)  DEFINE_BLOCK(4, 2)  DEFINE_BLOCK(4, 1)
DEFINE_BLOCK(8, 4)  DEFINE_BLOCK(8, 2)  DEFINE_BLOCK(8, 1)
DEFINE_BLOCK(12, 4) DEFINE_BLOCK(12, 2) DEFINE_BLOCK(12, 1)
DEFINE_BLOCK(16, 4) DEFINE_BLOCK(16, 2) DEFINE_BLOCK(16, 1)
DEFINE_BLOCK(21, 3) DEFINE_BLOCK(21, 2) DEFINE_BLOCK(21, 1)
DEFINE_BLOCK(32, 2) DEFINE_BLOCK(32, 1)

#define BLOCK(height, tiles) {tiles, packed_##height##x##tiles, in_place_##height##x##tiles}

const npu_shape_t npu_gemm_shapes[] = {
    {4,  {BLOCK(4, 4),  BLOCK(4, 2),  BLOCK(4, 1)}},
    {8,  {BLOCK(8, 4),  BLOCK(8, 2),  BLOCK(8, 1)}},
    {12, {BLOCK(12, 4), BLOCK(12, 2), BLOCK(12, 1)}},
    {16, {BLOCK(16, 4), BLOCK(16, 2), BLOCK(16, 1)}},
    {21, {BLOCK(21, 3), BLOCK(21, 2), BLOCK(21, 1)}},
    {32, {BLOCK(32, 2), BLOCK(32, 1)}},
};
/* clang-format on */
