/* SPDX-License-Identifier: MIT
 *
 * From L0C to C. A result costs at least 4 cycles, so the plain case has loops of its own that add
 * almost nothing to that.
 */
#include "npu_gemm_internal.h"

#define L0C_ROW(row) NPU_L0C_DATA(4 * (row))
#define ROW_BYTES 16

/* The compiler may not gather these stores, so each fills the gap after its own read. */
typedef volatile int32_t result_t;

NPU_INLINE bool is_plain(const npu_gemm_t *gemm)
{
    return !(gemm->flags & (NPU_GEMM_ACCUMULATE | NPU_GEMM_C_TRANSPOSED));
}

NPU_INLINE void copy_out(result_t *c, ptrdiff_t ldc, int l0c_row, int rows, const int columns,
                         const int tiles)
{
    uintptr_t from = L0C_ROW(l0c_row);
    uintptr_t end = from + ROW_BYTES * rows;

    do {
#pragma GCC unroll 16
        for (int j = 0; j < columns; j++) {
            uintptr_t tile = from + ROW_BYTES * NPU_TILE_PITCH(tiles) * (j / 4);

            c[j] = (int32_t)npu_bus_read(tile + 4 * (j % 4));
        }
        from += ROW_BYTES;
        c += ldc;
    } while (from != end);
}

static void store_column(result_t *c, ptrdiff_t down, uintptr_t from, int rows, bool accumulate)
{
    uintptr_t end = from + ROW_BYTES * rows;

    if (accumulate) {
        for (; from != end; from += ROW_BYTES, c += down)
            *c = (int32_t)(npu_bus_read(from) + (uint32_t)*c);
    } else {
        for (; from != end; from += ROW_BYTES, c += down)
            *c = (int32_t)npu_bus_read(from);
    }
}

void npu_gemm_store_tile(const npu_gemm_t *gemm, int32_t *c, int l0c_row, int rows, int columns)
{
    if (!is_plain(gemm)) {
        for (int j = 0; j < columns; j++, c += npu_gemm_c_across(gemm))
            store_column(c, npu_gemm_c_down(gemm), L0C_ROW(l0c_row) + 4 * j, rows,
                         gemm->flags & NPU_GEMM_ACCUMULATE);
    } else if (columns == 4) {
        copy_out(c, gemm->ldc, l0c_row, rows, 4, 1);
    } else if (columns == 1) {
        copy_out(c, gemm->ldc, l0c_row, rows, 1, 1);
    } else if (columns == 2) {
        copy_out(c, gemm->ldc, l0c_row, rows, 2, 1);
    } else {
        copy_out(c, gemm->ldc, l0c_row, rows, 3, 1);
    }
}

void npu_gemm_store_block(const npu_gemm_t *gemm, int32_t *c, int l0c_row, int rows, int columns,
                          int tiles)
{
    static const int pitches[] = {0, NPU_TILE_PITCH(1), NPU_TILE_PITCH(2), NPU_TILE_PITCH(3),
                                  NPU_TILE_PITCH(4)};

    if (is_plain(gemm) && columns == 16) {
        copy_out(c, gemm->ldc, l0c_row, rows, 16, 4);
    } else if (is_plain(gemm) && columns == 12) {
        copy_out(c, gemm->ldc, l0c_row, rows, 12, 3);
    } else if (is_plain(gemm) && columns == 8) {
        copy_out(c, gemm->ldc, l0c_row, rows, 8, 2);
    } else {
        for (; columns > 0; columns -= 4, l0c_row += pitches[tiles]) {
            npu_gemm_store_tile(gemm, c, l0c_row, rows, npu_min(columns, 4));
            c += 4 * npu_gemm_c_across(gemm);
        }
    }
}
