/* SPDX-License-Identifier: MIT
 *
 * The main strategy: cover C with panels, and each panel with blocks.
 */
#include "npu_gemm_internal.h"

/* Every later step of the panel is fetched while the one before it is multiplied. */
static void begin_panel(npu_panel_t *panel, int height)
{
    const int8_t *a = panel->a;
    const ptrdiff_t a_row = panel->a_row;

    npu_bus_write(NPU_REG_M_ROWS, height - 1);
    for (uintptr_t row = NPU_L0A_DATA(0); row != NPU_L0A_DATA(height); row += 4, a += a_row)
        npu_bus_write(row, *(const npu_word_t *)a);
    panel->half = 0;
}

/* Runs a panel across all of B. Its rows from `first` on, `rows` of them, go to `c`. */
static bool run_panel(const npu_gemm_t *gemm, npu_panel_t *panel, const npu_shape_t *shape,
                      const int8_t *b, int32_t *c, int first, int rows)
{
    const npu_block_t *block = shape->blocks;

    begin_panel(panel, shape->height);
    for (int columns = gemm->n; columns > 0;) {
        while (block->tiles > npu_words(columns))
            block++;
        npu_block_fn *sum_block = panel->a_row == 4 ? block->packed : block->in_place;
        int width = npu_min(4 * block->tiles, columns);

        if (!sum_block(panel, b))
            return false;
        npu_gemm_store_block(gemm, c, first, rows, width, block->tiles);
        b += width;
        c += gemm->flags & NPU_GEMM_C_TRANSPOSED ? (ptrdiff_t)width * gemm->ldc : width;
        columns -= width;
    }
    return true;
}

bool npu_gemm_blocked(const npu_gemm_t *gemm, const npu_plan_t *plan, npu_word_t *scratch)
{
    npu_panel_t panel = {.steps = npu_words(gemm->k), .b_row = gemm->ldb};
    const npu_shape_t *shape = npu_gemm_shape_for(plan->height);
    const int8_t *b = gemm->b;

    if (plan->pack_b) {
        npu_gemm_pack_b(gemm, scratch);
        b = (const int8_t *)scratch;
        scratch += npu_gemm_packed_b_size(gemm->n, gemm->k) / 4;
    }
    if (plan->pack_b || (gemm->flags & NPU_GEMM_B_PACKED))
        panel.b_row = 4 * npu_words(gemm->n);

    for (int top = 0; top < gemm->m; top += plan->height) {
        int rows = npu_min(plan->height, gemm->m - top);
        int first = 0;

        /* The last panel may be taller than the rows that are left. Stale data in the spare rows of
         * a packed panel does no harm, as their results are never read. */
        if (rows < plan->height)
            shape = npu_gemm_shape_for(rows);
        if (gemm->flags & NPU_GEMM_A_PACKED) {
            panel.a = gemm->a + 4 * top;
            panel.a_row = 4;
            panel.a_step = 4 * gemm->m;
        } else if (plan->pack_a) {
            npu_gemm_pack_panel(scratch, shape->height, gemm->a + (ptrdiff_t)top * gemm->lda,
                                gemm->lda, rows, gemm->k);
            panel.a = (const int8_t *)scratch;
            panel.a_row = 4;
            panel.a_step = 4 * shape->height;
        } else {
            /* There is nothing below A to read, so that panel moves up and repeats some rows. */
            first = shape->height - rows;
            panel.a = gemm->a + (ptrdiff_t)(top - first) * gemm->lda;
            panel.a_row = gemm->lda;
            panel.a_step = 4;
        }
        if (!run_panel(gemm, &panel, shape, b, gemm->c + top * npu_gemm_c_down(gemm), first, rows))
            return false;
    }
    return true;
}
