/* SPDX-License-Identifier: MIT
 *
 * Making, running and comparing products.
 */
#include <stdio.h>
#include <stdlib.h>

#include "suite.h"

const char *const kernel_names[KERNEL_COUNT] = {"sw", "v1", "v2", "npu_gemm"};

void *allocate(size_t size)
{
    void *memory = malloc(size ? size : 1);

    if (!memory) {
        printf("Bail out! no room for %lu bytes\n", (unsigned long)size);
        exit(1);
    }
    return memory;
}

void fill_random(int8_t *elements, size_t count)
{
    static uint32_t state = 2463534242u; /* xorshift, which needs no multiplier */

    for (size_t i = 0; i < count; i++) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        elements[i] = (int8_t)(state >> 24);
    }
}

void wait_until_idle(void)
{
    while (npu_busy()) {
    }
}

static int8_t *random_matrix(int rows, int columns)
{
    int8_t *matrix = allocate((size_t)rows * columns);

    fill_random(matrix, (size_t)rows * columns);
    return matrix;
}

npu_gemm_t new_product(int m, int n, int k)
{
    npu_gemm_t product = {.m = m, .n = n, .k = k, .lda = k, .ldb = n, .ldc = n};

    product.a = random_matrix(m, k);
    product.b = random_matrix(k, n);
    product.c = allocate(sizeof(int32_t) * m * n);
    product.scratch_size = npu_gemm_scratch_size(&product);
    product.scratch = allocate(product.scratch_size);
    return product;
}

void free_product(npu_gemm_t *product)
{
    free((void *)product->a);
    free((void *)product->b);
    free(product->c);
    free(product->scratch);
}

bool run_kernel(kernel_t kernel, const npu_gemm_t *product)
{
    const npu_gemm_t *p = product;

    if (kernel == KERNEL_GEMM)
        return npu_gemm(p) == NPU_GEMM_OK;
    if (kernel == KERNEL_V1)
        npu_matmul_v1(p->a, p->b, p->c, p->m, p->n, p->k);
    else if (kernel == KERNEL_V2)
        npu_matmul_v2(p->a, p->b, p->c, p->m, p->n, p->k);
    else
        npu_matmul_sw(p->a, p->b, p->c, p->m, p->n, p->k);
    return true;
}

bool result_is(const npu_gemm_t *product, const int32_t *expected, int expected_stride)
{
    const int32_t *row = product->c;

    for (int i = 0; i < product->m; i++, row += product->ldc, expected += expected_stride) {
        for (int j = 0; j < product->n; j++) {
            if (row[j] != expected[j]) {
                printf("# %dx%dx%d: C[%d][%d] is %ld, expected %ld\n", product->m, product->n,
                       product->k, i, j, (long)row[j], (long)expected[j]);
                return false;
            }
        }
    }
    return true;
}

bool matches_sw(kernel_t kernel, const npu_gemm_t *product)
{
    size_t size = sizeof(int32_t) * product->m * product->n;
    int32_t *expected = allocate(size);

    npu_matmul_sw(product->a, product->b, expected, product->m, product->n, product->k);
    fill_random((int8_t *)product->c, size);
    bool matches = run_kernel(kernel, product) && result_is(product, expected, product->n);
    free(expected);
    return matches;
}
