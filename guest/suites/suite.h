/* SPDX-License-Identifier: MIT
 *
 * What the suites share.
 */
#ifndef SUITE_H
#define SUITE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "npu.h"
#include "npu_gemm.h"

/* v2 differs from v1 only if the buffers hold two blocks. */
#define V2_SHARES_LDTILES (NPU_M_TILE_MAX >= 8)

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

#define SUITE(name, description) void suite_##name(void);
#include "suites.def"
#undef SUITE

/* Prints one line of TAP. */
void check(bool passed, const char *format, ...) __attribute__((format(printf, 2, 3)));

typedef enum {
    KERNEL_SW,
    KERNEL_V1,
    KERNEL_V2,
    KERNEL_GEMM,
    KERNEL_COUNT
} kernel_t;

extern const char *const kernel_names[KERNEL_COUNT];

/* Ends the whole run if there is not enough memory. */
void *allocate(size_t size);

void fill_random(int8_t *elements, size_t count);
void wait_until_idle(void);

/* Dense, random A and B, and room for C. */
npu_gemm_t new_product(int m, int n, int k);
void free_product(npu_gemm_t *product);

/* Only KERNEL_GEMM takes strides. False if npu_gemm() reports a failure. */
bool run_kernel(kernel_t kernel, const npu_gemm_t *product);

/* Says in a TAP comment where C first differs from `expected`. */
bool result_is(const npu_gemm_t *product, const int32_t *expected, int expected_stride);

/* Fills C with junk, runs the kernel, and compares the result with sw. */
bool matches_sw(kernel_t kernel, const npu_gemm_t *product);

#endif
