/* SPDX-License-Identifier: MIT
 *
 * Suites that check the values of whole products.
 */
#include <string.h>

#include "suite.h"

void suite_kernels(void)
{
    for (int size = 4; size <= 32; size *= 2) {
        npu_gemm_t p = new_product(size, size, size);
        int tiles = size * size * size / 64;

        for (kernel_t kernel = KERNEL_V1; kernel < KERNEL_COUNT; kernel++)
            check(matches_sw(kernel, &p), "%s at %d", kernel_names[kernel], size);

        int v2_ldtiles = V2_SHARES_LDTILES ? (tiles + 1) / 2 : tiles;
        npu_counts_t v1 = npu_matmul_v1(p.a, p.b, p.c, size, size, size);
        npu_counts_t v2 = npu_matmul_v2(p.a, p.b, p.c, size, size, size);
        check(v1.ldtile == tiles && v1.tmul == tiles && v2.ldtile == v2_ldtiles && v2.tmul == tiles,
              "command counts at %d", size);
        free_product(&p);
    }
}

/* With A all `a` and B all `b`, is C all `expected`? */
static bool constants_give(kernel_t kernel, const npu_gemm_t *product, int a, int b,
                           int32_t expected)
{
    int32_t row[32];

    for (int j = 0; j < product->n; j++)
        row[j] = expected;
    memset((void *)product->a, a, (size_t)product->m * product->k);
    memset((void *)product->b, b, (size_t)product->k * product->n);
    memset(product->c, 0x55, sizeof(int32_t) * product->m * product->n);
    return run_kernel(kernel, product) && result_is(product, row, 0);
}

void suite_extremes(void)
{
    static const int values[] = {-128, -1, 127};
    npu_gemm_t product = new_product(24, 20, 28);

    for (kernel_t kernel = KERNEL_SW; kernel < KERNEL_COUNT; kernel++) {
        bool passed = true;

        for (int i = 0; i < COUNT(values); i++) {
            for (int j = 0; j < COUNT(values); j++)
                passed &= constants_give(kernel, &product, values[i], values[j],
                                         product.k * values[i] * values[j]);
        }
        check(passed, "%s with each pair of -128, -1 and 127", kernel_names[kernel]);
    }
    free_product(&product);
}

void suite_wrap(void)
{
    npu_gemm_t product = new_product(4, 4, 131072);

    /* 2^17 times 2^14 is 2^31, one more than the largest int32. */
    for (kernel_t kernel = KERNEL_SW; kernel < KERNEL_COUNT; kernel++)
        check(constants_give(kernel, &product, -128, -128, INT32_MIN), "%s wraps to -2^31",
              kernel_names[kernel]);
    free_product(&product);
}

enum {
    LARGE = 512
};

/* Freivalds' check: C * x must equal A * (B * x), which takes N^2 work instead of N^3. The
 * elements of x are odd, so no single wrong element of C can vanish modulo 2^32. */
static bool passes_freivalds(const npu_gemm_t *product)
{
    static uint32_t x[LARGE];
    static uint32_t bx[LARGE];

    fill_random((int8_t *)x, sizeof x);
    for (int p = 0; p < LARGE; p++) {
        bx[p] = 0;
        for (int j = 0; j < LARGE; j++)
            bx[p] += (uint32_t)product->b[p * LARGE + j] * (x[j] | 1);
    }
    for (int i = 0; i < LARGE; i++) {
        uint32_t difference = 0;

        for (int j = 0; j < LARGE; j++) {
            difference += (uint32_t)product->c[i * LARGE + j] * (x[j] | 1);
            difference -= (uint32_t)product->a[i * LARGE + j] * bx[j];
        }
        if (difference != 0)
            return false;
    }
    return true;
}

void suite_large(void)
{
    npu_gemm_t product = new_product(LARGE, LARGE, LARGE);

    check(run_kernel(KERNEL_GEMM, &product) && passes_freivalds(&product),
          "npu_gemm at 512x512x512 passes Freivalds' check");
    product.c[LARGE * LARGE / 3]++;
    check(!passes_freivalds(&product), "the check notices one wrong element");
    free_product(&product);
}
