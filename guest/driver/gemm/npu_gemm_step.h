/* SPDX-License-Identifier: MIT
 *
 * The body of the inner loop: one step of a block, at the speed of the bus.
 *
 * It never polls. The bus keeps requests at least NPU_BUS_SPACING cycles apart, whatever the CPU,
 * so the writes that have to be made anyway guarantee that a command has finished:
 *
 *   LDTILE is busy for 5 cycles, so one write in between makes the TMUL after it safe.
 *   TMUL is busy for rows + 8 cycles, spent writing part of A and the next tile of B.
 *   TMUL reads a row of L0A each cycle, so writes that start at row 0 after it never catch up.
 *
 * The wide blocks of a deep L0C have too few writes for each tile, so they add some accesses.
 *
 * Between two writes, the fastest CPU has time for one other instruction. So the rest of the
 * step's work is a list of single instructions, and each write is preceded by the next of them:
 * first all the loads, and then the updates for the next step. This order affects only the speed.
 */
#ifndef NPU_GEMM_STEP_H
#define NPU_GEMM_STEP_H

#include "npu_gemm_internal.h"

/* Rows of A that are loaded before a step begins. Loads then stay ahead of their writes, so a
 * pipeline does not stall between the two. */
#define EARLY_ROWS 2

/* These are constants in each copy of the loop, so it unrolls fully, and nearly every address is a
 * register plus a constant. */
typedef struct {
    int height, tiles;
    bool packed; /* the panel's rows are consecutive words */
    bool zigzag; /* B comes from npu_gemm_pack_zigzag() */
} form_t;

/* After unrolling, all of this is in registers. */
typedef struct {
    const npu_panel_t *panel;
    const int8_t *a, *a_end, *b_rows[4];
    ptrdiff_t a_row, a_step, b_step;
    unsigned half;        /* the first row of the half of L0A that this step multiplies */
    uintptr_t other_half; /* the address of the half that it fills for the next step */
    unsigned last_c_base; /* in a zigzag, the last tile of a step is at either end in turn */
    uint32_t tmul, last_tmul;
    uint32_t a_words[NPU_HALF_ROWS], b_words[4 * NPU_MAX_TILES];
} loop_t;

/* The number of rows of A that are written before this tile's commands. */
NPU_INLINE int rows_before(const form_t form, int tile)
{
    int rows = form.height * (tile + 1) / form.tiles;

    return tile >= 0 && rows < EARLY_ROWS ? EARLY_ROWS : rows;
}

NPU_INLINE void load_a(loop_t *loop, const form_t form, int row)
{
    loop->a_words[row] = ((npu_source_t *)loop->a)[form.packed ? row : 0];
    if (!form.packed)
        NPU_SET_HERE(loop->a, loop->a + loop->a_row);
}

NPU_INLINE void load_b(loop_t *loop, const form_t form, int word)
{
    loop->b_words[word] = form.zigzag ? ((npu_source_t *)loop->b_rows[0])[word]
                                      : ((npu_source_t *)loop->b_rows[word % 4])[word / 4];
}

/* The last step fills L0A with step 0, for the next block. */
NPU_INLINE void wrap_a(loop_t *loop)
{
    if (__builtin_expect(loop->a == loop->a_end, 0))
        loop->a = *(const int8_t *const volatile *)&loop->panel->a;
}

enum {
    UPDATES = 10
};

NPU_INLINE void update(loop_t *loop, const form_t form, int number)
{
    if (number == 0) {
        NPU_SET_HERE(loop->a, loop->a + loop->a_step);
    } else if (number == 1) {
        wrap_a(loop);
    } else if (number <= 3) {
        load_a(loop, form, number - 2);
    } else if (number == 4) {
        NPU_SET_HERE(loop->b_rows[0], loop->b_rows[0] + loop->b_step);
    } else if (number <= 7 && !form.zigzag) {
        NPU_SET_HERE(loop->b_rows[number - 4], loop->b_rows[number - 4] + loop->b_step);
    } else if (number == 5) {
        NPU_SET_HERE(loop->last_c_base,
                     loop->last_c_base ^ (form.tiles - 1) * NPU_TILE_PITCH(form.tiles));
    } else if (number == 6) {
        NPU_SET_HERE(loop->last_tmul, loop->tmul);
    } else if (number == 7) {
        NPU_SET_HERE(loop->tmul, NPU_CMD_TMUL | NPU_CMD_ACC);
    } else if (number == 8) {
        NPU_SET_HERE(loop->half, loop->half ^ NPU_HALF_ROWS);
    } else if (number == 9) {
        NPU_SET_HERE(loop->other_half, loop->other_half ^ 4 * NPU_HALF_ROWS);
    }
}

/* The list has the loads in the order of their writes. This is where a tile's begin. */
NPU_INLINE int first_load(const form_t form, int tile)
{
    return rows_before(form, tile - 1) + 4 * tile;
}

/* Does one instruction of the list. */
NPU_INLINE void work(loop_t *loop, const form_t form, int item)
{
    int tile = (item >= first_load(form, 1)) + (item >= first_load(form, 2)) +
               (item >= first_load(form, 3));

#if NPU_DEEP_L0C
    tile += (item >= first_load(form, 4)) + (item >= first_load(form, 5)) +
            (item >= first_load(form, 6)) + (item >= first_load(form, 7));
#endif
    if (item >= first_load(form, form.tiles))
        update(loop, form, item - first_load(form, form.tiles));
    else if (item - 4 * tile < rows_before(form, tile))
        load_a(loop, form, item - 4 * tile);
    else
        load_b(loop, form, item - rows_before(form, tile));
}

/* With one tile, or in a zigzag, a step begins on the tile where the last one ended. It then writes
 * A_BASE in place of the first C_BASE, which saves a write. */
NPU_INLINE bool keeps_c_base(const form_t form)
{
    return form.zigzag || form.tiles == 1;
}

/* Makes accesses that change nothing, until a TMUL that was `writes` writes ago must have ended.
 * Polling would see the end some cycles late. A read takes one cycle more than a write, so a mix
 * of the two fills the time exactly. */
NPU_INLINE void outlast_tmul(const form_t form, const int writes)
{
#if NPU_DEEP_L0C && !defined(NPU_GEMM_POLL)
    const int cycles = npu_gemm_cycles_early(form.height, writes);
    const int accesses = (cycles + NPU_READ_SPACING - 1) / NPU_READ_SPACING;

#pragma GCC unroll 4
    for (int i = 0; i < accesses; i++) {
        if (i < cycles - NPU_BUS_SPACING * accesses)
            npu_bus_read(NPU_REG_STATUS);
        else
            npu_bus_write(NPU_REG_B_BASE, 0);
    }
#else
    (void)form, (void)writes;
#endif
}

NPU_INLINE bool multiply_tile(loop_t *loop, const form_t form, int tile, int *item)
{
    const bool turns = form.zigzag && tile == form.tiles - 1;
    /* Three tiles have enough gaps for the updates. Loading further ahead takes registers. */
    const bool works = tile >= form.tiles - 3;
    const bool after_a_base = tile == 0 && !keeps_c_base(form);

    if (!npu_gemm_engines_free())
        return false;
#pragma GCC unroll 32
    for (int row = rows_before(form, tile - 1); row < rows_before(form, tile); row++) {
        if (row > 0) /* the loop's branch comes before row 0 */
            work(loop, form, (*item)++);
        npu_bus_write(loop->other_half + 4 * row, loop->a_words[row]);
    }
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++) {
        work(loop, form, (*item)++);
        npu_bus_write(NPU_L0B_DATA(k), loop->b_words[4 * tile + k]);
    }
    outlast_tmul(form, after_a_base + rows_before(form, tile) - rows_before(form, tile - 1) + 4);

    if (works)
        work(loop, form, (*item)++);
    npu_bus_write(NPU_REG_CMD, NPU_CMD_LDTILE);

    if (works)
        work(loop, form, (*item)++);
    if (tile == 0 && keeps_c_base(form))
        npu_bus_write(NPU_REG_A_BASE, loop->half);
    else
        npu_bus_write(NPU_REG_C_BASE,
                      turns ? loop->last_c_base : (unsigned)tile * NPU_TILE_PITCH(form.tiles));

    if (!npu_gemm_engines_free())
        return false;
    if (works)
        work(loop, form, (*item)++);
    npu_bus_write(NPU_REG_CMD, turns ? loop->last_tmul : loop->tmul);
    return true;
}

/* False if the NPU stays busy. */
NPU_INLINE bool multiply_step(loop_t *loop, const form_t form)
{
    int item = EARLY_ROWS;

#pragma GCC unroll 8
    for (int tile = 0; tile < form.tiles; tile++) {
        if (!multiply_tile(loop, form, tile, &item))
            return false;
    }
    /* Narrow blocks have more instructions than gaps. */
#pragma GCC unroll 16
    for (int number = 0; number < UPDATES; number++) {
        if (first_load(form, form.tiles) + number >= item)
            update(loop, form, number);
    }
    if (!form.zigzag)
        NPU_SET_HERE(loop->tmul, NPU_CMD_TMUL | NPU_CMD_ACC);
    if (!keeps_c_base(form))
        npu_bus_write(NPU_REG_A_BASE, loop->half);
    return true;
}

#endif
