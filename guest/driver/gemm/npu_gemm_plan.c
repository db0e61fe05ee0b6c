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

enum {
    WIDE_ROWS = 16, /* at the default depths, the tallest panel with blocks of WIDE_TILES */
    WIDE_TILES = 4,
    FEW_PANELS = 4,
    FEW_STEPS = 8,
    FEW_ROWS = 12,
    ZIGZAG_PANELS = 14, /* from here on, a zigzag saves more than its copy of B costs */
};

static bool is_in_place(const int8_t *matrix, int stride, int columns)
{
    return npu_rows_aligned(matrix, stride) && columns % 4 == 0;
}

static int pack_cycles(const int8_t *matrix, int stride)
{
    return npu_rows_aligned(matrix, stride) ? COPY_CYCLES : SHIFT_CYCLES;
}

/* What a blocked plan does in all, for each step. */
typedef struct {
    unsigned panels, blocks;
    unsigned rows;    /* of all the panels */
    unsigned fetches; /* rows of A that all the blocks write */
    unsigned waiting; /* cycles in which only the array works */
} work_t;

NPU_INLINE void add_panels(work_t *work, const npu_shape_t *shape, unsigned panels, unsigned tiles)
{
    unsigned widest = shape->blocks[0].tiles;
    /* rv32i is slow to divide, so one block is a case of its own. */
    unsigned blocks = tiles <= 2 ? panels : panels * (tiles / widest + (tiles % widest + 1) / 2);

    work->panels += panels;
    work->blocks += blocks;
    work->rows += panels * shape->height;
    work->fetches += blocks * shape->height;
    if (NPU_DEEP_L0C) {
        int early = npu_gemm_cycles_early(shape->height, 4 + shape->height / (int)widest);

        if (early > 0)
            work->waiting += panels * (tiles - tiles % widest) * early;
    }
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
        unsigned rows = npu_min(npu_gemm_fit_l0c(NPU_L0A_DEPTH / (int)steps), gemm->m);
        unsigned a_word = npu_rows_aligned(gemm->a, gemm->lda) ? 6 : GATHER_CYCLES;
        unsigned b_word = npu_rows_aligned(gemm->b, gemm->ldb) ? 0 : GATHER_CYCLES - 6;
        /* No writes overlap the TMUL, and reading C a tile at a time costs 2 more a row. */
        unsigned tile = steps * (POLLED_STEP_CYCLES + 4 * b_word + rows) + 2 * rows + PANEL_CYCLES;

        plan.cycles = (uint64_t)((gemm->m + rows - 1) / rows) *
                      (steps * (rows * a_word + 20) + npu_words(gemm->n) * tile);
    }
    return plan;
}

/* A zigzag saves a write in each step of each block, and costs one more copy of B. */
static void consider_zigzag(const npu_gemm_t *gemm, npu_plan_t *plan, size_t scratch)
{
    /* Scratch memory for two copies of B is more than callers expect. */
    if (plan->shape->height != NPU_ZIGZAG_ROWS || plan->pack_b ||
        !(plan->pack_a || (gemm->flags & NPU_GEMM_A_PACKED)) ||
        npu_words(gemm->n) < NPU_ZIGZAG_TILES)
        return;
    size_t size = npu_gemm_packed_b_size(gemm->n, gemm->k);

    if (size <= scratch - plan->scratch) {
        plan->zigzag = true;
        plan->scratch += size;
    }
}

/* If a few panels of the widest blocks cover C with no waste, no taller panel saves what it costs
 * to plan it. */
NPU_INLINE bool covers_exactly(const npu_gemm_t *gemm, unsigned height)
{
    return !NPU_DEEP_L0C && height == WIDE_ROWS && gemm->m <= FEW_PANELS * WIDE_ROWS &&
           gemm->m % WIDE_ROWS == 0 && npu_words(gemm->n) % WIDE_TILES == 0 &&
           npu_words(gemm->k) > FEW_STEPS;
}

npu_plan_t npu_gemm_plan(const npu_gemm_t *gemm, size_t scratch)
{
    const bool prepacked = gemm->flags & NPU_GEMM_A_PACKED;
    const bool a_in_place = is_in_place(gemm->a, gemm->lda, gemm->k);
    const unsigned a_word = pack_cycles(gemm->a, gemm->lda);
    const unsigned m = gemm->m;
    const unsigned tiles = npu_words(gemm->n);
    const unsigned steps = npu_words(gemm->k);
    const npu_plan_t for_b = plan_b(gemm);
    npu_plan_t best = {.cycles = UINT64_MAX};

    /* A shorter panel helps only if it covers nearly all of A. A taller one adds unused rows. */
    for (const npu_shape_t *shape = npu_gemm_shape_for(npu_min(gemm->m - 3, WIDE_ROWS));; shape++) {
        const unsigned height = shape->height;
        const size_t panel = 4 * (size_t)height * steps;
        const bool can_read = prepacked || (a_in_place && height <= m);
        const bool can_pack = !prepacked && for_b.scratch + panel <= scratch;

        if (can_pack || (can_read && for_b.scratch <= scratch)) {
            work_t work = {0};

            add_panels(&work, shape, m <= height ? 1 : m / height, tiles);
            if (work.rows < m)
                add_panels(&work, npu_gemm_shape_for((int)(m - work.rows)), 1, tiles);

            /* Without packing, moving to the next row is an instruction that finds no gap. */
            unsigned reading = prepacked ? 0 : work.fetches;
            unsigned packing = work.rows * a_word;
            bool pack_a = can_pack &&
                          (!can_read || (packing < reading &&
                                         (reading - packing) * steps > work.panels * PANEL_CYCLES));
            unsigned step = WRITE_CYCLES * (work.fetches + TILE_WRITES * tiles * work.panels) +
                            STEP_CYCLES * work.blocks + work.waiting + (pack_a ? packing : reading);
            unsigned rest = BLOCK_CYCLES * work.blocks + (PANEL_CYCLES << pack_a) * work.panels +
                            2 * WRITE_CYCLES * work.rows;
            uint64_t cycles = (uint64_t)step * steps + rest + for_b.cycles;

            if (cycles < best.cycles)
                best = (npu_plan_t){.shape = shape,
                                    .pack_a = pack_a,
                                    .pack_b = for_b.pack_b,
                                    .scratch = for_b.scratch + (pack_a ? panel : 0),
                                    .cycles = cycles};
        }
        if (height >= m || height == NPU_MAX_HEIGHT || (best.shape && covers_exactly(gemm, height)))
            break;
    }
    /* With many steps, L0A holds too few rows for the resident strategy to win. */
    if (!best.shape || steps <= FEW_STEPS || m <= FEW_ROWS) {
        npu_plan_t resident = plan_resident(gemm);

        if (resident.cycles <= best.cycles)
            return resident;
    }
    if (NPU_ZIGZAG_FITS && m >= ZIGZAG_PANELS * NPU_ZIGZAG_ROWS &&
        !NPU_OUTGROWS_ICACHE(NPU_ZIGZAG_ROWS, NPU_ZIGZAG_TILES))
        consider_zigzag(gemm, &best, scratch);
    return best;
}
