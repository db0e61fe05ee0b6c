/* SPDX-License-Identifier: MIT
 *
 * The cost model, which picks the strategy, the height of a panel and what to pack. Costs are
 * cycles on a CPU that takes one for each instruction. They are only used to rank the plans, so
 * costs common to all plans, such as reading C, are left out.
 */
#include "npu_gemm_internal.h"

enum {
    WRITE_CYCLES = 3,
    TILE_WRITES = 7,    /* four rows of B, LDTILE, a base register and TMUL */
    STEP_CYCLES = 8,    /* the loop's own instructions */
    BLOCK_CYCLES = 120, /* the calls, and the wait for the last TMUL */
    PANEL_CYCLES = 80,  /* setting up a panel, or starting to pack */
    COPY_CYCLES = 3,    /* packing an aligned word */
    SHIFT_CYCLES = 8,   /* packing an unaligned one */
    GATHER_CYCLES = 14, /* a word from four separate bytes */
    POLLED_STEP_CYCLES = 60,
};

static bool is_in_place(const int8_t *matrix, int stride, int columns)
{
    return npu_rows_aligned(matrix, stride) && columns % 4 == 0;
}

static int pack_cycles(const int8_t *matrix, int stride)
{
    return npu_rows_aligned(matrix, stride) ? COPY_CYCLES : SHIFT_CYCLES;
}

/* One panel, across all of B. */
static uint64_t panel_cycles(const npu_gemm_t *gemm, const npu_shape_t *shape, bool pack_a)
{
    unsigned height = shape->height;
    unsigned tiles = npu_words(gemm->n);
    unsigned left_over = tiles % shape->blocks[0].tiles;
    unsigned blocks = tiles / shape->blocks[0].tiles + (left_over + 1) / 2;
    bool in_place = !pack_a && !(gemm->flags & NPU_GEMM_A_PACKED);
    /* Without packing, stepping from row to row takes an instruction that finds no free cycle. */
    unsigned a_cycles = (WRITE_CYCLES + in_place) * height + STEP_CYCLES;
    unsigned step = blocks * a_cycles + tiles * TILE_WRITES * WRITE_CYCLES;

    if (pack_a)
        step += height * pack_cycles(gemm->a, gemm->lda);
    return (uint64_t)step * (unsigned)npu_words(gemm->k) + blocks * BLOCK_CYCLES +
           (pack_a ? 2 : 1) * PANEL_CYCLES + height * 2 * WRITE_CYCLES;
}

static uint64_t blocked_cycles(const npu_gemm_t *gemm, const npu_shape_t *shape, bool pack_a)
{
    int left_over = gemm->m % shape->height;
    uint64_t cycles = (unsigned)(gemm->m / shape->height) * panel_cycles(gemm, shape, pack_a);

    return left_over ? cycles + panel_cycles(gemm, npu_gemm_shape_for(left_over), pack_a) : cycles;
}

/* The cost of B in a blocked plan, without the cost of A. */
static npu_plan_t plan_b(const npu_gemm_t *gemm)
{
    bool transposed = gemm->flags & NPU_GEMM_B_TRANSPOSED;
    npu_plan_t plan = {0};

    if (gemm->flags & NPU_GEMM_B_PACKED)
        return plan;
    if (transposed || !is_in_place(gemm->b, gemm->ldb, gemm->n) || gemm->k % 4 != 0) {
        plan.pack_b = true;
        plan.scratch = npu_gemm_packed_b_size(gemm->n, gemm->k);
        plan.cycles = (uint64_t)(plan.scratch / 4) *
                          (unsigned)(transposed ? GATHER_CYCLES : pack_cycles(gemm->b, gemm->ldb)) +
                      PANEL_CYCLES;
    }
    return plan;
}

static npu_plan_t plan_resident(const npu_gemm_t *gemm)
{
    unsigned steps = npu_words(gemm->k);
    npu_plan_t plan = {.cycles = UINT64_MAX};

    if (steps <= NPU_L0A_DEPTH && (gemm->flags & ~NPU_GEMM_ACCUMULATE) == 0) {
        unsigned rows = npu_min(NPU_L0A_DEPTH / (int)steps, gemm->m);
        unsigned a_word = npu_rows_aligned(gemm->a, gemm->lda) ? 6 : GATHER_CYCLES;
        unsigned b_word = npu_rows_aligned(gemm->b, gemm->ldb) ? 0 : GATHER_CYCLES - 6;
        /* No writes overlap the TMUL, and reading C a tile at a time costs 2 more a row. */
        unsigned tile = steps * (POLLED_STEP_CYCLES + 4 * b_word + rows) + 2 * rows + PANEL_CYCLES;

        plan.cycles = (uint64_t)((gemm->m + rows - 1) / rows) *
                      (steps * (rows * a_word + 20) + npu_words(gemm->n) * tile);
    }
    return plan;
}

npu_plan_t npu_gemm_plan(const npu_gemm_t *gemm, size_t scratch)
{
    const bool prepacked = gemm->flags & NPU_GEMM_A_PACKED;
    const bool a_in_place = is_in_place(gemm->a, gemm->lda, gemm->k);
    const npu_plan_t for_b = plan_b(gemm);
    /* A shorter panel helps only if it covers nearly all of A. A taller one adds unused rows. */
    const npu_shape_t *tallest = npu_gemm_shape_for(gemm->m);
    const npu_shape_t *lowest = npu_gemm_shape_for(npu_min(gemm->m - 3, 16));
    npu_plan_t best = plan_resident(gemm);

    for (const npu_shape_t *shape = lowest; shape <= tallest; shape++) {
        for (int pack_a = 0; pack_a <= !prepacked; pack_a++) {
            size_t panel = pack_a ? 4 * (size_t)shape->height * npu_words(gemm->k) : 0;
            bool readable = pack_a || prepacked || (a_in_place && shape->height <= gemm->m);

            if (!readable || for_b.scratch + panel > scratch)
                continue;
            uint64_t cycles = for_b.cycles + blocked_cycles(gemm, shape, pack_a);
            if (cycles < best.cycles)
                best = (npu_plan_t){shape->height, pack_a, for_b.pack_b, for_b.scratch + panel,
                                    cycles};
        }
    }
    return best;
}
