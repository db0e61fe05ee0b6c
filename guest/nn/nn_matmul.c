/* SPDX-License-Identifier: MIT
 *
 * The NPU multiplies raw values. With zero points za and zb, the sum that is wanted is
 *
 *     sum(a * b) - sum(a * zb) - sum(za * b) + k * za * zb
 *
 * The second term is A times a column of zb, and the third is a row of za times B. So the NPU gives
 * those too, and the CPU only subtracts.
 */
#include "nn_matmul.h"

#include "nn_output.h"

typedef struct {
    int32_t *sums;         /* NN_MATMUL_ROWS x n */
    int32_t *row_terms;    /* NN_MATMUL_ROWS */
    int32_t *column_terms; /* n */
    int8_t *packed_b;
    int8_t *row_of_za;
    int8_t *column_of_zb; /* a packed B */
    int8_t *rows_of_a;    /* if A is transposed */
    int8_t *for_gemm;     /* as large as rows_of_a */
} work_t;

static work_t prepare(const nn_matmul_t *matmul, int32_t *scratch)
{
    const ptrdiff_t k = NN_PADDED(matmul->k);
    work_t work = {.sums = scratch};

    work.row_terms = work.sums + (ptrdiff_t)NN_MATMUL_ROWS * matmul->n;
    work.column_terms = work.row_terms + NN_MATMUL_ROWS;
    work.packed_b = (int8_t *)(work.column_terms + matmul->n);
    work.row_of_za = work.packed_b + k * NN_PADDED(matmul->n);
    work.column_of_zb = work.row_of_za + k;
    work.rows_of_a = work.column_of_zb + 4 * k;
    work.for_gemm = work.rows_of_a + NN_MATMUL_ROWS * k;
    for (int i = 0; i < k; i++) {
        work.row_of_za[i] = (int8_t)matmul->a.zero_point;
        ((npu_word_t *)work.column_of_zb)[i] = i < matmul->k ? (uint8_t)matmul->b.zero_point : 0;
    }
    return work;
}

/* c = a * packed_b, where a is m x k. */
static bool multiply(const work_t *work, int m, int n, int k, const int8_t *a,
                     const int8_t *packed_b, int32_t *c)
{
    const npu_gemm_t gemm = {.m = m,
                             .n = n,
                             .k = k,
                             .a = a,
                             .lda = k,
                             .b = packed_b,
                             .c = c,
                             .ldc = n,
                             .flags = NPU_GEMM_B_PACKED,
                             .scratch = work->for_gemm,
                             .scratch_size = (size_t)(work->for_gemm - work->rows_of_a)};

    return npu_gemm(&gemm) == NPU_GEMM_OK;
}

/* Packs one matrix of B, and works out the last two terms of each of its columns. */
static bool take_b(const nn_matmul_t *matmul, const work_t *work, const int8_t *b)
{
    const int n = matmul->n;
    const int k = matmul->k;
    const uint32_t both = (uint32_t)k * (uint32_t)(matmul->a.zero_point * matmul->b.zero_point);
    const npu_gemm_t gemm = {.n = n,
                             .k = k,
                             .b = b,
                             .ldb = matmul->b.transposed ? k : n,
                             .flags = matmul->b.transposed ? NPU_GEMM_B_TRANSPOSED : 0};

    npu_gemm_pack_b(&gemm, work->packed_b);
    if (!multiply(work, 1, n, k, work->row_of_za, work->packed_b, work->column_terms))
        return false;
    for (int j = 0; j < n; j++)
        work->column_terms[j] = (int32_t)(both - (uint32_t)work->column_terms[j]);
    return true;
}

/* Some rows of one matrix of A, each with its k elements together. */
static const int8_t *take_a(const nn_matmul_t *matmul, const work_t *work, const int8_t *a,
                            int first, int rows)
{
    const int m = matmul->m;
    const int k = matmul->k;
    int8_t *to = work->rows_of_a;

    if (!matmul->a.transposed)
        return a + (ptrdiff_t)first * k;
    for (int row = first; row < first + rows; row++) {
        for (int i = 0, at = row; i < k; i++, at += m)
            *to++ = a[at];
    }
    return work->rows_of_a;
}

static bool run_rows(const nn_matmul_t *matmul, const work_t *work, const int8_t *a, int rows,
                     int8_t *output)
{
    const int n = matmul->n;
    const int32_t *column_terms = work->column_terms;
    int32_t *sums = work->sums;

    if (!multiply(work, rows, n, matmul->k, a, work->packed_b, sums) ||
        !multiply(work, rows, 1, matmul->k, a, work->column_of_zb, work->row_terms))
        return false;
    for (int row = 0; row < rows; row++, sums += n) {
        const uint32_t row_term = (uint32_t)work->row_terms[row];

        for (int j = 0; j < n; j++)
            sums[j] = (int32_t)((uint32_t)sums[j] + (uint32_t)column_terms[j] - row_term);
    }
    nn_store_sums(matmul->sum, work->sums, rows * n, output, 1);
    return true;
}

npu_gemm_status_t nn_matmul(const nn_matmul_t *matmul, const int8_t *a, const int8_t *b,
                            int8_t *output, void *scratch)
{
    const work_t work = prepare(matmul, scratch);
    const int32_t *b_offsets = matmul->b.offsets;

    for (int i = 0; i < matmul->products; i++) {
        if ((i == 0 || b_offsets[i] != b_offsets[i - 1]) &&
            !take_b(matmul, &work, b + b_offsets[i]))
            return NPU_GEMM_TIMEOUT;
        for (int first = 0; first < matmul->m; first += NN_MATMUL_ROWS) {
            const int rows = npu_min(NN_MATMUL_ROWS, matmul->m - first);
            const int8_t *rows_of_a = take_a(matmul, &work, a + matmul->a.offsets[i], first, rows);

            if (!run_rows(matmul, &work, rows_of_a, rows, output))
                return NPU_GEMM_TIMEOUT;
            output += (ptrdiff_t)rows * matmul->n;
        }
    }
    return NPU_GEMM_OK;
}

static int32_t one_sum(const nn_matmul_t *matmul, const int8_t *a, const int8_t *b, int row,
                       int column)
{
    int32_t sum = 0;

    for (int i = 0; i < matmul->k; i++) {
        const int8_t x = matmul->a.transposed ? a[i * matmul->m + row] : a[row * matmul->k + i];
        const int8_t y =
            matmul->b.transposed ? b[column * matmul->k + i] : b[i * matmul->n + column];

        sum = nn_wrapping_add(sum, (x - matmul->a.zero_point) * (y - matmul->b.zero_point));
    }
    return sum;
}

void nn_matmul_sw(const nn_matmul_t *matmul, const int8_t *a, const int8_t *b, int8_t *output)
{
    for (int i = 0; i < matmul->products; i++) {
        for (int row = 0; row < matmul->m; row++) {
            for (int column = 0; column < matmul->n; column++) {
                const int32_t sum = one_sum(matmul, a + matmul->a.offsets[i],
                                            b + matmul->b.offsets[i], row, column);

                *output++ = nn_output(matmul->sum, (uint32_t)sum);
            }
        }
    }
}
