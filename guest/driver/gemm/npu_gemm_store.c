/* SPDX-License-Identifier: MIT
 *
 * From L0C to C. A result costs at least 4 cycles, so the plain case has loops of its own that add
 * almost nothing to that.
 */
#include "npu_gemm_internal.h"

static void store_column(npu_result_t *c, ptrdiff_t down, uintptr_t from, int rows, bool accumulate)
{
    uintptr_t end = from + NPU_L0C_ROW_BYTES * rows;

    if (accumulate) {
        for (; from != end; from += NPU_L0C_ROW_BYTES, c += down)
            *c = (int32_t)(npu_bus_read(from) + (uint32_t)*c);
    } else {
        for (; from != end; from += NPU_L0C_ROW_BYTES, c += down)
            *c = (int32_t)npu_bus_read(from);
    }
}

void npu_gemm_store_tile(const npu_gemm_t *gemm, int32_t *c, int l0c_row, int rows, int columns)
{
    const ptrdiff_t c_row = 4 * (ptrdiff_t)gemm->ldc;
    const uintptr_t from = NPU_L0C_ROW(l0c_row);
    const uintptr_t end = from + NPU_L0C_ROW_BYTES * rows;

    if (!npu_gemm_c_plain(gemm)) {
        for (int j = 0; j < columns; j++, c += npu_gemm_c_across(gemm))
            store_column(c, npu_gemm_c_down(gemm), from + 4 * j, rows,
                         gemm->flags & NPU_GEMM_ACCUMULATE);
    } else if (columns == 4) {
        npu_gemm_copy_out(c, c_row, from, end, 4, 1);
    } else if (columns == 1) {
        npu_gemm_copy_out(c, c_row, from, end, 1, 1);
    } else if (columns == 2) {
        npu_gemm_copy_out(c, c_row, from, end, 2, 1);
    } else {
        npu_gemm_copy_out(c, c_row, from, end, 3, 1);
    }
}

static __attribute__((noinline)) bool store_tiles(npu_panel_t *panel, int tiles, int pitch)
{
    const npu_gemm_t *gemm = panel->gemm;
    const ptrdiff_t c_tile = 4 * npu_gemm_c_across(gemm);
    int columns = npu_min(panel->columns, 4 * tiles);
    int32_t *c = panel->c;

    panel->columns -= columns;
    if (!npu_gemm_wait())
        return false;
    for (int row = panel->first; columns > 0; columns -= 4, row += pitch, c += c_tile)
        npu_gemm_store_tile(gemm, c, row, panel->rows, npu_min(columns, 4));
    panel->c = c;
    return true;
}

NPU_INLINE bool store_block(npu_panel_t *panel, const int tiles)
{
    if (panel->columns < 4 * tiles || panel->c_row == 0)
        return store_tiles(panel, tiles, NPU_TILE_PITCH(tiles));

    int32_t *c = panel->c;
    const ptrdiff_t c_row = panel->c_row;
    const uintptr_t from = panel->l0c_first;
    const uintptr_t end = panel->l0c_end;

    /* The last TMUL is still running, so all that comes before the wait is free. */
    panel->c += 4 * tiles;
    panel->columns -= 4 * tiles;
    __asm__ volatile("" : : "r"(from), "r"(end) : "memory");
    if (__builtin_expect(npu_bus_read(NPU_REG_STATUS) & NPU_STATUS_BUSY, 0) && !npu_gemm_wait())
        return false;
    npu_gemm_copy_out(c, c_row, from, end, 4 * tiles, tiles);
    return true;
}

bool npu_gemm_store_1_tile(npu_panel_t *panel)
{
    return store_block(panel, 1);
}

bool npu_gemm_store_2_tiles(npu_panel_t *panel)
{
    return store_block(panel, 2);
}

bool npu_gemm_store_3_tiles(npu_panel_t *panel)
{
    return store_block(panel, 3);
}

bool npu_gemm_store_4_tiles(npu_panel_t *panel)
{
    return store_block(panel, 4);
}

#if NPU_DEEP_L0C
NPU_INLINE void move_down(npu_panel_t *panel, int rows)
{
    panel->first += rows;
    panel->l0c_first += (ptrdiff_t)NPU_L0C_ROW_BYTES * rows;
    panel->l0c_end += (ptrdiff_t)NPU_L0C_ROW_BYTES * rows;
}

/* In two halves, because the offset in a load reaches only four tiles. */
bool npu_gemm_store_8_tiles(npu_panel_t *panel)
{
    const int rows = 4 * NPU_TILE_PITCH(4);

    if (!npu_gemm_store_4_tiles(panel))
        return false;
    move_down(panel, rows);
    const bool stored = npu_gemm_store_4_tiles(panel);

    move_down(panel, -rows);
    return stored;
}
#endif
