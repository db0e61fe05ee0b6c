/* SPDX-License-Identifier: MIT
 *
 * A template for a kernel of your own. Copy it, with compare.h, and make it faster:
 *
 *     ./run.sh exec my_kernel.c                                   check and time it
 *     ./run.sh suite --driver my_kernel.c --function my_kernel    compare it with the others
 *
 * It improves on v2 in one way: each TMUL covers as many rows as L0A and L0C hold.
 */
#include "compare.h"

static void wait_until_idle(void)
{
    while (npu_busy()) {
    }
}

npu_counts_t my_kernel(const int8_t *A, const int8_t *B, int32_t *C, int m, int n, int k)
{
    npu_counts_t counts = {0, 0};

    *(volatile uint32_t *)NPU_REG_B_BASE = 0;
    for (int top = 0; top < m; top += NPU_M_TILE_MAX) {
        int rows = m - top < NPU_M_TILE_MAX ? m - top : NPU_M_TILE_MAX;

        for (int j = 0; j < n; j += NPU_N_TILE) {
            for (int p = 0; p < k; p += NPU_K_TILE, counts.ldtile++, counts.tmul++) {
                npu_fill_l0b(&B[p * n + j], n);
                npu_ldtile();
                for (int i = 0; i < rows; i += 4)
                    npu_fill_l0a(&A[(top + i) * k + p], k, i);
                wait_until_idle();
                npu_tmul(0, 0, rows, p > 0);
                wait_until_idle();
            }
            for (int i = 0; i < rows; i += 4)
                npu_read_l0c(&C[(top + i) * n + j], n, i);
        }
    }
    return counts;
}

int main(void)
{
    return compare_with_sw(my_kernel, 4);
}
