/* SPDX-License-Identifier: MIT
 *
 * Strategies for a few rows of A, with either N or K small too. The array mostly multiplies
 * padding then, so these only have to keep up with plain loops: they plan and pack nothing.
 */
#include "npu_gemm_internal.h"

_Static_assert(NPU_BUS_SPACING *(4 + 1) > NPU_TMUL_BUSY_CYCLES(NPU_THIN_ROWS),
               "writing a tile of B must outlast a TMUL");

NPU_INLINE uint32_t word_at(const int8_t *elements, int count, bool aligned)
{
    return aligned ? *(npu_source_t *)elements : npu_gather(elements, count);
}

/* One step, of `depth` elements. The writes of A separate the LDTILE from the TMUL. */
NPU_INLINE bool multiply_step(const int8_t *a, ptrdiff_t lda, const int8_t **b, ptrdiff_t ldb,
                              int rows, int columns, int depth, bool a_aligned, uint32_t tmul)
{
    uintptr_t row = NPU_L0A_DATA(0);

#pragma GCC unroll 4
    for (int k = 0; k < depth; k++, *b += ldb)
        npu_bus_write(NPU_L0B_DATA(k), npu_gather(*b, columns));
    if (!(depth < 4 ? npu_gemm_wait() : npu_gemm_engines_free()))
        return false;
    npu_bus_write(NPU_REG_CMD, NPU_CMD_LDTILE);
    do {
        npu_bus_write(row, word_at(a, depth, a_aligned));
        a += lda;
        row += 4;
    } while (row != NPU_L0A_DATA(rows));
    if (!npu_gemm_engines_free())
        return false;
    npu_bus_write(NPU_REG_CMD, tmul);
    return true;
}

/* All the steps of four elements. There is at least one. */
NPU_INLINE bool sum_whole_steps(const npu_gemm_t *gemm, const int8_t **b, int rows, int columns)
{
    const ptrdiff_t lda = gemm->lda;
    const ptrdiff_t ldb = gemm->ldb;
    const bool aligned = npu_rows_aligned(gemm->a, rows > 1 ? lda : 0);
    const int8_t *a = gemm->a;
    const int8_t *end = a + (gemm->k & ~3);
    uint32_t tmul = NPU_CMD_TMUL;

    do {
        if (!multiply_step(a, lda, b, ldb, rows, columns, 4, aligned, tmul))
            return false;
        tmul = NPU_CMD_TMUL | NPU_CMD_ACC;
        a += 4;
    } while (a != end);
    return true;
}

NPU_INLINE bool sum_columns(const npu_gemm_t *gemm, const int columns)
{
    const int8_t *b = gemm->b;
    const int rest = gemm->k & 3;

    if (!(gemm->m == 1 ? sum_whole_steps(gemm, &b, 1, columns)
                       : sum_whole_steps(gemm, &b, gemm->m, columns)))
        return false;
    /* In a last short step L0B keeps rows of the step before, which are multiplied by zero. */
    return rest == 0 || multiply_step(gemm->a + (gemm->k - rest), gemm->lda, &b, gemm->ldb, gemm->m,
                                      columns, rest, false, NPU_CMD_TMUL | NPU_CMD_ACC);
}

NPU_INLINE void set_registers(int rows)
{
    npu_bus_write(NPU_REG_A_BASE, 0);
    npu_bus_write(NPU_REG_C_BASE, 0);
    npu_bus_write(NPU_REG_M_ROWS, rows - 1);
}

bool npu_gemm_narrow(const npu_gemm_t *gemm)
{
    bool summed;

    set_registers(gemm->m);
    if (gemm->n == 1)
        summed = sum_columns(gemm, 1);
    else if (gemm->n == 2)
        summed = sum_columns(gemm, 2);
    else
        summed = sum_columns(gemm, 3);
    if (!summed || !npu_gemm_wait())
        return false;
    npu_gemm_store_tile(gemm, gemm->c, 0, gemm->m, gemm->n);
    return true;
}

/* Multiplies the one step in L0A by a tile of B. */
NPU_INLINE bool multiply_tile(const int8_t *b, ptrdiff_t ldb, int k, int columns, bool aligned)
{
    uintptr_t row = NPU_L0B_DATA(0);

    do {
        npu_bus_write(row, word_at(b, columns, aligned));
        b += ldb;
        row += 4;
    } while (row != NPU_L0B_DATA(k));
    npu_bus_write(NPU_REG_CMD, NPU_CMD_LDTILE);
    npu_bus_write(NPU_REG_A_BASE, 0); /* this write takes long enough for LDTILE */
    if (!npu_gemm_engines_free())
        return false;
    npu_bus_write(NPU_REG_CMD, NPU_CMD_TMUL);
    return npu_gemm_wait();
}

bool npu_gemm_shallow(const npu_gemm_t *gemm)
{
    const int k = gemm->k;
    const ptrdiff_t ldb = gemm->ldb;
    const bool aligned = npu_rows_aligned(gemm->b, k > 1 ? ldb : 0);
    const int8_t *b = gemm->b;
    const int8_t *end = b + (gemm->n & ~3);
    int32_t *c = gemm->c;

    set_registers(1);
    npu_bus_write(NPU_L0A_DATA(0), npu_gather(gemm->a, k));
    for (; b != end; b += 4, c += 4) {
        if (!multiply_tile(b, ldb, k, 4, aligned))
            return false;
        npu_gemm_copy_out(c, 0, NPU_L0C_ROW(0), NPU_L0C_ROW(1), 4, 1);
    }
    if (gemm->n & 3) {
        if (!multiply_tile(b, ldb, k, gemm->n & 3, false))
            return false;
        npu_gemm_store_tile(gemm, c, 0, 1, gemm->n & 3);
    }
    return true;
}
