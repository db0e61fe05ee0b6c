/* SPDX-License-Identifier: MIT
 *
 * Products of pairs of matrices, where both may be computed and both may have a zero point.
 */
#ifndef NN_MATMUL_H
#define NN_MATMUL_H

#include <stdbool.h>

#include "nn.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    int32_t zero_point;
    bool transposed;
    const int32_t *offsets; /* of its matrix for each product; broadcasting repeats them */
} nn_factor_t;

/* Each product is of an m x k matrix of A and a k x n matrix of B. */
typedef struct {
    int products;
    int m, n, k;
    nn_factor_t a;
    nn_factor_t b;
    const nn_requantiser_t *sum; /* for a sum of (a - its zero point) * (b - its zero point) */
} nn_matmul_t;

#define NN_MATMUL_ROWS 32 /* of A, that go to the NPU together */
#define NN_MATMUL_SCRATCH(n, k)                                                                    \
    (4 * (NN_MATMUL_ROWS + 1) * ((size_t)(n) + 1) +                                                \
     NN_PADDED(k) * (NN_PADDED((size_t)(n)) + 2 * NN_MATMUL_ROWS + 5))

npu_gemm_status_t nn_matmul(const nn_matmul_t *matmul, const int8_t *a, const int8_t *b,
                            int8_t *output, void *scratch);
void nn_matmul_sw(const nn_matmul_t *matmul, const int8_t *a, const int8_t *b, int8_t *output);

#ifdef __cplusplus
}
#endif

#endif
