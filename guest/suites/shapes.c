/* SPDX-License-Identifier: MIT
 *
 * The sweep over shapes. Every case is the top left corner of the same two matrices, so one run of
 * sw for each K gives the expected values of all M and N.
 */
#include <stdio.h>
#include <stdlib.h>

#include "suite.h"

enum {
    LARGEST = 129,
    GAP = 3,         /* the most that a stride exceeds its row */
    GUARD_WORDS = 8, /* before and after C */
    GUARD = 0x5afec0de,
    AREA = LARGEST * (LARGEST + GAP) + 2 * GUARD_WORDS,
};

static const int sizes[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 63, 64, 65, LARGEST};

typedef struct {
    npu_gemm_t whole; /* with sw's result for the current K */
    int8_t *a_area;
    int8_t *b_area;
    int32_t *c_area;
    void *scratch;
    unsigned cases;
} sweep_t;

static void copy_corner(int8_t *to, int to_stride, const int8_t *from, int from_stride, int rows,
                        int columns)
{
    for (int i = 0; i < rows; i++, to += to_stride, from += from_stride) {
        for (int j = 0; j < columns; j++)
            to[j] = from[j];
    }
}

static bool all_guards(const int32_t *words, int count)
{
    for (int i = 0; i < count; i++) {
        if (words[i] != GUARD)
            return false;
    }
    return true;
}

static bool guards_intact(const npu_gemm_t *product)
{
    const int32_t *row = product->c;
    bool intact = all_guards(row - GUARD_WORDS, GUARD_WORDS);

    for (int i = 0; i < product->m; i++, row += product->ldc)
        intact &= all_guards(row + product->n, product->ldc - product->n);
    if (intact && all_guards(row, GUARD_WORDS))
        return true;
    printf("# %dx%dx%d: a word outside C was written\n", product->m, product->n, product->k);
    return false;
}

static bool run_case(sweep_t *sweep, kernel_t kernel, int m, int n)
{
    /* The number of the case varies alignment, strides and scratch memory. */
    unsigned variant = sweep->cases++;
    int gap = kernel == KERNEL_GEMM ? (int)(variant % (GAP + 1)) : 0;
    int8_t *a = sweep->a_area + (variant % 3 == 0 ? variant / 3 % 4 : 0);
    int8_t *b = sweep->b_area + (variant % 5 < 2 ? variant / 5 % 4 : 0);
    int k = sweep->whole.k;
    npu_gemm_t product = {.m = m,
                          .n = n,
                          .k = k,
                          .a = a,
                          .lda = k + gap,
                          .b = b,
                          .ldb = n + gap,
                          .c = sweep->c_area + GUARD_WORDS,
                          .ldc = n + gap};

    if (variant % 11 != 0) {
        product.scratch = sweep->scratch;
        product.scratch_size = 2 * AREA;
    }
    copy_corner(a, product.lda, sweep->whole.a, k, m, k);
    copy_corner(b, product.ldb, sweep->whole.b, LARGEST, k, n);
    for (int i = m * product.ldc + 2 * GUARD_WORDS; i-- > 0;)
        sweep->c_area[i] = GUARD;
    return run_kernel(kernel, &product) && result_is(&product, sweep->whole.c, LARGEST) &&
           guards_intact(&product);
}

static bool sweep_kernel(sweep_t *sweep, kernel_t kernel)
{
    for (int i = 0; i < COUNT(sizes); i++) {
        for (int j = 0; j < COUNT(sizes); j++) {
            int m = sizes[i];
            int n = sizes[j];
            /* v1 and v2 treat all blocks alike, and are too slow for every large shape. */
            bool large = m > 9 && n > 9 && sweep->whole.k > 9;
            bool skip = kernel != KERNEL_GEMM && large && !(m == n && n == sweep->whole.k);

            if (!skip && !run_case(sweep, kernel, m, n))
                return false;
        }
    }
    return true;
}

void suite_shapes(void)
{
    sweep_t sweep = {.a_area = allocate(AREA),
                     .b_area = allocate(AREA),
                     .c_area = allocate(sizeof(int32_t) * AREA),
                     .scratch = allocate(2 * AREA)};

    /* Data between the rows must not affect the result. */
    fill_random(sweep.a_area, AREA);
    fill_random(sweep.b_area, AREA);
    for (int i = 0; i < COUNT(sizes); i++) {
        sweep.whole = new_product(LARGEST, LARGEST, sizes[i]);
        run_kernel(KERNEL_SW, &sweep.whole);
        bool passed = sweep_kernel(&sweep, KERNEL_V1) && sweep_kernel(&sweep, KERNEL_V2);

        check(passed, "v1 and v2 with K = %d", sizes[i]);
        check(sweep_kernel(&sweep, KERNEL_GEMM), "npu_gemm with K = %d", sizes[i]);
        free_product(&sweep.whole);
    }
    free(sweep.a_area);
    free(sweep.b_area);
    free(sweep.c_area);
    free(sweep.scratch);
}
