/* SPDX-License-Identifier: MIT
 *
 * From v1 to npu_gemm(), one idea at a time. docs/gemm.md explains the table that this ends with.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "npu.h"
#include "npu_bus.h"
#include "npu_gemm.h"
#include "npu_meter.h"

#if NPU_L0A_DEPTH < 16 || NPU_L0C_DEPTH < 64
#error "the block of 16 rows by 4 tiles needs 16 rows in L0A and 64 in L0C"
#endif

#define SIZE 128
#define WORDS (SIZE / 4)

static uint32_t A[SIZE][WORDS], B[SIZE][WORDS];
static int32_t C[SIZE][SIZE], expected[SIZE][SIZE];

NPU_INLINE void wait_until_idle(void)
{
    while (npu_bus_read(NPU_REG_STATUS) & NPU_STATUS_BUSY) {
    }
}

/* v1 with 4 rows, and v2 with 8. They call the course's functions, as the next two kernels do. */
NPU_INLINE void course(const int rows)
{
    npu_bus_write(NPU_REG_B_BASE, 0);
    for (int top = 0; top < SIZE; top += rows) {
        for (int left = 0; left < WORDS; left++) {
            for (int step = 0; step < WORDS; step++) {
                npu_fill_l0b((const int8_t *)&B[4 * step][left], SIZE);
                npu_ldtile();
                wait_until_idle();
                for (int i = 0; i < rows; i += 4) {
                    npu_fill_l0a((const int8_t *)&A[top + i][step], SIZE, i);
                    npu_tmul(i, i, 4, step > 0);
                    wait_until_idle();
                }
            }
            for (int i = 0; i < rows; i += 4)
                npu_read_l0c(&C[top + i][4 * left], SIZE, i);
        }
    }
    npu_clear_done();
}

/* One step along K, for a block of `rows` rows and `tiles` tiles, with the course's functions. */
NPU_INLINE void plain_step(int top, int left, int step, const int rows, const int tiles)
{
    for (int i = 0; i < rows; i += 4)
        npu_fill_l0a((const int8_t *)&A[top + i][step], SIZE, i);
    for (int tile = 0; tile < tiles; tile++) {
        npu_fill_l0b((const int8_t *)&B[4 * step][left + tile], SIZE);
        npu_ldtile();
        wait_until_idle();
        npu_tmul(0, tile * rows, rows, step > 0);
        wait_until_idle();
    }
}

/* The same with no calls, and writing only the registers that change. */
NPU_INLINE void lean_step(int top, int left, int step, const int rows, const int tiles)
{
    const volatile uint32_t *a = &A[top][step];
    const volatile uint32_t *b = &B[4 * step][left];
    uint32_t word = a[0];

    /* Each word is loaded one write early, so that a pipeline does not stall on it. */
#pragma GCC unroll 16
    for (int i = 0; i < rows; i++) {
        uint32_t next = i + 1 < rows ? a[(i + 1) * WORDS] : b[0];

        npu_bus_write(NPU_L0A_DATA(i), word);
        word = next;
    }
#pragma GCC unroll 4
    for (int tile = 0; tile < tiles; tile++) {
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++) {
            uint32_t next = k < 3 ? b[(k + 1) * WORDS + tile] : tile + 1 < tiles ? b[tile + 1] : 0;

            npu_bus_write(NPU_L0B_DATA(k), word);
            word = next;
        }
        npu_bus_write(NPU_REG_CMD, NPU_CMD_LDTILE);
        npu_bus_write(NPU_REG_C_BASE, tile * rows);
        wait_until_idle();
        npu_bus_write(NPU_REG_CMD, step > 0 ? NPU_CMD_TMUL | NPU_CMD_ACC : NPU_CMD_TMUL);
        wait_until_idle();
    }
}

NPU_INLINE void blocked(const int rows, const int tiles, const int lean)
{
    npu_bus_write(NPU_REG_A_BASE, 0);
    npu_bus_write(NPU_REG_M_ROWS, rows - 1);
    for (int top = 0; top < SIZE; top += rows) {
        for (int left = 0; left < WORDS; left += tiles) {
            for (int step = 0; step < WORDS; step++) {
                if (lean)
                    lean_step(top, left, step, rows, tiles);
                else
                    plain_step(top, left, step, rows, tiles);
            }
            for (int tile = 0; tile < tiles; tile++) {
                for (int i = 0; i < rows; i += 4)
                    npu_read_l0c(&C[top + i][4 * (left + tile)], SIZE, tile * rows + i);
            }
        }
    }
}

static void tuned(void)
{
    static uint32_t scratch[32 * WORDS];
    npu_gemm_t gemm = {.m = SIZE,
                       .n = SIZE,
                       .k = SIZE,
                       .a = (const int8_t *)A,
                       .lda = SIZE,
                       .b = (const int8_t *)B,
                       .ldb = SIZE,
                       .c = &C[0][0],
                       .ldc = SIZE,
                       .scratch = scratch,
                       .scratch_size = sizeof scratch};

    npu_gemm(&gemm);
}

/* For --profile. It is not inlined, so that it takes no registers from the kernels. */
static __attribute__((noinline)) void name_matrices(void)
{
    npu_name_matrices((const int8_t *)A, (const int8_t *)B, SIZE, SIZE, SIZE);
}

#define MEASURE(name, call)                                                                        \
    do {                                                                                           \
        memset(C, 0, sizeof C);                                                                    \
        name_matrices();                                                                           \
        npu_region_begin(name);                                                                    \
        call;                                                                                      \
        npu_region_end();                                                                          \
        wrong += memcmp(C, expected, sizeof C) != 0;                                               \
    } while (0)

int main(void)
{
    int8_t *a = (int8_t *)A;
    int8_t *b = (int8_t *)B;
    int wrong = 0;

    for (int i = 0; i < SIZE * SIZE; i++) {
        a[i] = (int8_t)rand();
        b[i] = (int8_t)rand();
    }
    npu_matmul_sw(a, b, &expected[0][0], SIZE, SIZE, SIZE);

    MEASURE("v1", course(4));
    MEASURE("v2", course(8));
    MEASURE("tall", blocked(NPU_M_TILE_MAX, 1, 0));
    MEASURE("wide", blocked(16, 4, 0));
    MEASURE("lean", blocked(16, 4, 1));
    MEASURE("npu_gemm", tuned());
    printf("%d wrong\n", wrong);
    return wrong;
}
