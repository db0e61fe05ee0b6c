/* SPDX-License-Identifier: MIT
 *
 * The tutorial's program. It forgets to wait, which the board would never tell you.
 */
#include <stdio.h>

#include "npu.h"

static const int8_t A[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
static const int8_t B[16] = {-1, 0, 0, 0, 0, -1, 0, 0, 0, 0, -1, 0, 0, 0, 0, -1};

int main(void)
{
    int32_t C[16];

    npu_fill_l0a(A, 4, 0);
    npu_fill_l0b(B, 4);
    npu_ldtile();
    while (npu_busy()) {
    }
    npu_fill_l0b(A, 4); /* the next weights can be made ready early */
    npu_tmul(0, 0, 4, 0);
    npu_ldtile(); /* the mistake: the TMUL is still running */
    while (npu_busy()) {
    }
    npu_read_l0c(C, 4, 0);
    printf("C[3][3] = %d\n", (int)C[15]);
    return 0;
}
