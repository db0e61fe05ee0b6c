/* SPDX-License-Identifier: MIT
 *
 * One 4x4x4 product, a register at a time.   ./run.sh exec guest/examples/walkthrough.c
 */
#include <stdio.h>

#include "npu.h"

#define REGISTER(address) (*(volatile uint32_t *)(uintptr_t)(address))

static const int8_t A[4][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}, {9, 10, 11, 12}, {13, 14, 15, 16}};
static const int8_t B[4][4] = {{-8, -7, -6, -5}, {-4, -3, -2, -1}, {0, 1, 2, 3}, {4, 5, 6, 7}};

/* A row of L0A or L0B is one word, with element 0 in the low byte. */
static uint32_t pack(const int8_t row[4])
{
    uint32_t word = 0;

    for (int j = 0; j < 4; j++)
        word |= (uint32_t)(uint8_t)row[j] << 8 * j;
    return word;
}

static void wait_until_idle(void)
{
    while (REGISTER(NPU_REG_STATUS) & NPU_STATUS_BUSY) {
    }
}

int main(void)
{
    /* 1. Both operands go into their buffers. */
    for (int i = 0; i < 4; i++) {
        REGISTER(NPU_L0A_DATA(i)) = pack(A[i]);
        REGISTER(NPU_L0B_DATA(i)) = pack(B[i]);
    }

    /* 2. LDTILE shifts B into the array, where it stays as the weights. */
    REGISTER(NPU_REG_B_BASE) = 0;
    REGISTER(NPU_REG_CMD) = NPU_CMD_LDTILE;
    wait_until_idle();

    /* 3. TMUL sends the rows of A through the array. M_ROWS is their number minus one. */
    REGISTER(NPU_REG_A_BASE) = 0;
    REGISTER(NPU_REG_C_BASE) = 0;
    REGISTER(NPU_REG_M_ROWS) = 4 - 1;
    REGISTER(NPU_REG_CMD) = NPU_CMD_TMUL;
    wait_until_idle();

    /* 4. Each row of L0C is four words. */
    for (int i = 0; i < 4; i++) {
        for (int j = 0; j < 4; j++)
            printf("%5d", (int)REGISTER(NPU_L0C_DATA(4 * i + j)));
        printf("\n");
    }
    return 0;
}
