/* SPDX-License-Identifier: MIT
 *
 * What the examples' main() functions do: run a kernel at the course's sizes, and compare with sw.
 */
#ifndef COMPARE_H
#define COMPARE_H

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "npu.h"
#include "npu_meter.h"

typedef npu_counts_t kernel_t(const int8_t *A, const int8_t *B, int32_t *C, int m, int n, int k);

/* Returns the number of sizes at which the kernel is wrong. */
static inline int compare_with_sw(kernel_t *kernel, int smallest)
{
    alignas(4) static int8_t A[32 * 32], B[32 * 32];
    static int32_t C[32 * 32], expected[32 * 32];
    int wrong = 0;

    for (int size = smallest; size <= 32; size *= 2) {
        for (int i = 0; i < size * size; i++) {
            A[i] = (int8_t)rand();
            B[i] = (int8_t)rand();
        }
        npu_region_begin("sw");
        npu_matmul_sw(A, B, expected, size, size, size);
        npu_region_end();

        npu_name_matrices(A, B, size, size, size); /* for --view and --profile */
        npu_region_begin("kernel");
        uint64_t start = npu_cycles();
        npu_counts_t counts = kernel(A, B, C, size, size, size);
        uint64_t cycles = npu_cycles() - start;
        npu_region_end();

        int right = memcmp(C, expected, sizeof(int32_t) * size * size) == 0;
        printf("%2dx%-2d %s, %d LDTILE, %d TMUL, %lu cycles\n", size, size,
               right ? "right" : "WRONG", counts.ldtile, counts.tmul, (unsigned long)cycles);
        wrong += !right;
    }
    return wrong;
}

#endif
