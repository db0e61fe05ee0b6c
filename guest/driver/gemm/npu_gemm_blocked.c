/* SPDX-License-Identifier: MIT
 *
 * The main strategy: cover C with panels, and each panel with blocks.
 */
#include "npu_gemm_internal.h"

/* Sets what is the same for all the panels of one shape. */
NPU_INLINE void shape_panel(npu_panel_t *panel, const npu_plan_t *plan, int height, int rows)
{
    const npu_gemm_t *gemm = panel->gemm;

    /* The last panel may be taller than the rows that are left. Stale data in the spare rows of a
     * packed panel does no harm, as their results are never read. */
    panel->rows = rows;
    panel->first = 0;
    panel->a_row = 4;
    if (gemm->flags & NPU_GEMM_A_PACKED) {
        panel->a_step = 4 * gemm->m;
    } else if (plan->pack_a) {
        panel->a_step = 4 * height;
    } else {
        /* There is nothing below A to read, so that panel moves up and repeats some rows. */
        panel->first = height - rows;
        panel->a_row = gemm->lda;
        panel->a_step = 4;
    }
    panel->a_size = panel->a_step * npu_words(gemm->k);
    panel->l0c_first = NPU_L0C_ROW(panel->first);
    panel->l0c_end = NPU_L0C_ROW(panel->first + rows);
    npu_bus_write(NPU_REG_M_ROWS, height - 1);
}

/* Writes step 0 to L0A. Every later step is fetched while the one before it is multiplied. */
NPU_INLINE void begin_panel(npu_panel_t *panel, const int8_t *a, int height, int steps)
{
    const ptrdiff_t a_row = panel->a_row;
    uintptr_t row = NPU_L0A_DATA(0);

    panel->a = a;
    panel->a_second = steps > 1 ? a + panel->a_step : a;
    panel->a_end = a + panel->a_size;
    panel->half = 0;
    for (; a_row == 4 && row != NPU_L0A_DATA(height & ~7); row += 32, a += 32) {
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++)
            npu_bus_write(row + 4 * i, ((npu_source_t *)a)[i]);
    }
    for (; row != NPU_L0A_DATA(height); row += 4, a += a_row)
        npu_bus_write(row, *(const npu_word_t *)a);
}

/* Runs a panel across the rest of B, with the widest blocks that fit. */
NPU_INLINE bool run_panel(npu_panel_t *panel, const npu_shape_t *shape)
{
    for (const npu_block_t *block = shape->blocks; panel->columns > 0; block++) {
        if (panel->columns > 4 * (block->tiles - 1) &&
            !(panel->a_row == 4 ? block->packed : block->in_place)(panel))
            return false;
    }
    return true;
}

bool npu_gemm_blocked(const npu_gemm_t *gemm, const npu_plan_t *plan, npu_word_t *scratch)
{
    const int steps = npu_words(gemm->k);
    const npu_shape_t *shape = plan->shape;
    const int height = shape->height;
    const int8_t *b = gemm->b;
    const int8_t *zigzag = NULL;
    npu_panel_t panel;

    panel.gemm = gemm;
    panel.c_row = npu_gemm_c_plain(gemm) ? 4 * (ptrdiff_t)gemm->ldc : 0;
    panel.b_row = gemm->ldb;
    if (plan->pack_b) {
        npu_gemm_pack_b(gemm, scratch);
        b = (const int8_t *)scratch;
        scratch += npu_gemm_packed_b_size(gemm->n, gemm->k) / 4;
    }
    if (plan->pack_b || (gemm->flags & NPU_GEMM_B_PACKED))
        panel.b_row = 4 * npu_words(gemm->n);
    if (plan->zigzag) {
        npu_gemm_pack_zigzag(scratch, b, panel.b_row, npu_words(gemm->n) / NPU_ZIGZAG_TILES, steps);
        zigzag = (const int8_t *)scratch;
        scratch += npu_gemm_packed_b_size(gemm->n, gemm->k) / 4;
    }

    const ptrdiff_t a_down = gemm->flags & NPU_GEMM_A_PACKED ? 4 : gemm->lda;
    const ptrdiff_t a_panel = a_down * height;
    const ptrdiff_t c_panel = npu_gemm_c_down(gemm) * height;
    const int8_t *a = gemm->a;
    int32_t *c = gemm->c;

    if (gemm->m >= height)
        shape_panel(&panel, plan, height, height);
    for (int left = gemm->m; left > 0; left -= height, a += a_panel, c += c_panel) {
        if (left < height) {
            shape = npu_gemm_shape_for(left);
            shape_panel(&panel, plan, shape->height, left);
            if (panel.first > 0)
                a -= panel.first * a_down;
        }
        if (plan->pack_a)
            npu_gemm_pack_panel(scratch, shape->height, a, gemm->lda, panel.rows, gemm->k);
        begin_panel(&panel, plan->pack_a ? (const int8_t *)scratch : a, shape->height, steps);
        panel.c = c;
        panel.columns = gemm->n;

        if (zigzag && shape->height == NPU_ZIGZAG_ROWS) {
            panel.b = zigzag;
            if (!npu_gemm_zigzag_blocks(&panel))
                return false;
        }
        panel.b = b + (gemm->n - panel.columns);
        if (!run_panel(&panel, shape))
            return false;
    }
    return true;
}
