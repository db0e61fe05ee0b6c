/* SPDX-License-Identifier: MIT
 *
 * The table at the end of the run, in TAP comments. The front end reads it, and adds to it.
 */
#include <stdio.h>

#include "npu_meter.h"
#include "suite.h"

enum {
    SIZE = 128
};

static void print_ratio(uint64_t numerator, uint64_t denominator)
{
    unsigned long hundredths = (unsigned long)((100 * numerator + denominator / 2) / denominator);

    printf(" %8lu.%02lu", hundredths / 100, hundredths % 100);
}

void suite_speed(void)
{
    if (npu_cycles() == 0) {
        check(true, "# SKIP cycles are not counted without -icount");
        return;
    }
    npu_gemm_t product = new_product(SIZE, SIZE, SIZE);
    uint64_t cycles[KERNEL_COUNT];
    bool ran = true;

    for (kernel_t kernel = KERNEL_SW; kernel < KERNEL_COUNT; kernel++) {
        uint64_t start = npu_cycles();

        ran &= run_kernel(kernel, &product);
        cycles[kernel] = npu_cycles() - start;
    }
    ran &= cycles[KERNEL_GEMM] < cycles[KERNEL_V2];
    if (V2_SHARES_LDTILES)
        check(ran && cycles[KERNEL_V2] < cycles[KERNEL_V1],
              "npu_gemm is faster than v2, and v2 than v1");
    else
        check(ran, "npu_gemm is faster than v2");

    printf("#\n# %dx%dx%d       cycles   MAC/cycle    speed-up\n", SIZE, SIZE, SIZE);
    for (kernel_t kernel = KERNEL_SW; kernel < KERNEL_COUNT; kernel++) {
        printf("# %-11s %12llu", kernel_names[kernel], (unsigned long long)cycles[kernel]);
        print_ratio(SIZE * SIZE * SIZE, cycles[kernel]);
        print_ratio(cycles[KERNEL_SW], cycles[kernel]);
        printf("\n");
    }
    free_product(&product);
}
