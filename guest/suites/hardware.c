/* SPDX-License-Identifier: MIT
 *
 * Suites that drive the NPU one command at a time. They pass on a CPU of any speed.
 */
#include "npu_bus.h"
#include "npu_meter.h"
#include "suite.h"

enum {
    LDTILE_CYCLES = 5,
    STATUS_READ_CYCLES = 4, /* on the fastest CPU */
};

static const int8_t counting[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
static const int8_t identity[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};

static void load_weights(const int8_t *weights)
{
    npu_fill_l0b(weights, 4);
    npu_bus_write(NPU_REG_B_BASE, 0);
    npu_ldtile();
    wait_until_idle();
}

static void multiply(int a_base, int c_base, int rows, int acc)
{
    npu_tmul(a_base, c_base, rows, acc);
    wait_until_idle();
}

static int32_t first_lane(int row)
{
    return (int32_t)npu_bus_read(NPU_L0C_DATA(4 * row));
}

static void check_status(void)
{
    check(npu_bus_read(NPU_REG_STATUS) == 0, "STATUS starts at zero");
    load_weights(identity);
    check(npu_done() && !npu_busy(), "LDTILE sets DONE and BUSY falls");
    npu_bus_write(NPU_REG_STATUS, NPU_STATUS_BUSY);
    check(npu_done(), "writing bit 0 of STATUS leaves DONE set");
    npu_clear_done();
    check(!npu_done(), "writing bit 1 of STATUS clears DONE");

    npu_tmul(0, 0, NPU_M_TILE_MAX, 0);
    uint32_t status = npu_bus_read(NPU_REG_STATUS);
    /* A slow CPU may read STATUS too late to see BUSY, but never sees both bits. */
    check(status != (NPU_STATUS_BUSY | NPU_STATUS_DONE), "DONE stays clear while TMUL runs");
    wait_until_idle();
    check(npu_done(), "TMUL sets DONE");
    npu_ldtile();
    check(npu_done(), "a new command leaves DONE set");
    wait_until_idle();
}

/* Starts a command that takes at least `shortest` cycles. A slow CPU may read STATUS after the
 * command has ended, so this requires BUSY only when the command must still have been running. */
static bool busy_rises(uint32_t command, uint64_t shortest)
{
    npu_clear_done();
    uint64_t start = npu_cycles();
    npu_bus_write(NPU_REG_CMD, command);
    uint32_t first = npu_bus_read(NPU_REG_STATUS);
    uint32_t second = npu_bus_read(NPU_REG_STATUS);
    uint64_t end = npu_cycles();

    wait_until_idle();
    if (first & NPU_STATUS_BUSY)
        return true;
    /* Too little time has passed for the command and then both reads. The board has no cycle
     * count, and `end` is 0 there. */
    if (end != 0 && end - start < shortest + 2 * STATUS_READ_CYCLES)
        return false;
    /* STATUS is zero for only one cycle between BUSY and DONE, so the second read shows DONE. */
    return second == NPU_STATUS_DONE;
}

static void check_busy(void)
{
    check(busy_rises(NPU_CMD_LDTILE, LDTILE_CYCLES), "LDTILE sets BUSY");
    npu_bus_write(NPU_REG_M_ROWS, NPU_M_TILE_MAX - 1);
    check(busy_rises(NPU_CMD_TMUL, NPU_M_TILE_MAX), "TMUL sets BUSY");
}

static void check_parameters(void)
{
    const int a = NPU_L0A_DEPTH - 4;
    const int c = NPU_L0C_DEPTH > 16 ? 8 : 0;
    const int other_c = NPU_L0C_DEPTH > 16 ? 20 : NPU_L0C_DEPTH - 4;

    npu_fill_l0a(counting, 4, a);
    multiply(a, c, 4, 0);
    check(first_lane(c) == 1 && first_lane(c + 3) == 13, "A_BASE and C_BASE count rows");
    multiply(a + 2, c, 1, 0);
    check(first_lane(c) == 9 && first_lane(c + 1) == 5, "M_ROWS = 0 means one row");
    npu_bus_write(NPU_REG_CMD, NPU_CMD_TMUL | NPU_CMD_ACC);
    wait_until_idle();
    check(first_lane(c) == 18, "registers and weights last from one command to the next");
    npu_tmul(a, other_c, 4, 0);
    npu_bus_write(NPU_REG_A_BASE, 0);
    npu_bus_write(NPU_REG_C_BASE, 0);
    wait_until_idle();
    check(first_lane(other_c + 3) == 13, "a command keeps its parameters when they are rewritten");
}

void suite_registers(void)
{
    check_status();
    check_busy();
    check_parameters();
    npu_clear_done();
}

void suite_basic(void)
{
    static const int8_t b[16] = {-8, -7, -6, -5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 6, 7};
    /* Recorded from the course's RTL. */
    static const int32_t expected[16] = {0,   10,  20, 30, -32, -6,  20, 46,
                                         -64, -22, 20, 62, -96, -38, 20, 78};
    int32_t c[16];
    int32_t doubled[16];
    npu_gemm_t product = {.m = 4, .n = 4, .k = 4, .c = c, .ldc = 4};

    load_weights(b);
    npu_fill_l0a(counting, 4, 0);
    multiply(0, 0, 4, 0);
    npu_read_l0c(c, 4, 0);
    check(result_is(&product, expected, 4), "4x4x4");

    multiply(0, 0, 4, 1);
    npu_read_l0c(c, 4, 0);
    for (int i = 0; i < 16; i++)
        doubled[i] = 2 * expected[i];
    check(result_is(&product, doubled, 4), "4x4x4 accumulated");
    npu_clear_done();
}

static void leave_junk(void)
{
    int8_t junk[16];

    fill_random(junk, sizeof junk);
    load_weights(junk);
    for (int row = 0; row < NPU_L0A_DEPTH; row += 4) {
        fill_random(junk, sizeof junk);
        npu_fill_l0a(junk, 4, row);
    }
    for (int row = 0; row < NPU_L0C_DEPTH; row += NPU_M_TILE_MAX)
        multiply(0, row, NPU_M_TILE_MAX, 0);
    npu_bus_write(NPU_REG_A_BASE, 37 % NPU_L0A_DEPTH);
    npu_bus_write(NPU_REG_B_BASE, 3);
    npu_bus_write(NPU_REG_C_BASE, 51 % NPU_L0C_DEPTH);
}

void suite_junk(void)
{
    static const int shapes[][3] = {{4, 4, 4}, {1, 1, 1}, {5, 6, 7}, {33, 18, 21}, {70, 3, 2}};

    for (kernel_t kernel = KERNEL_V1; kernel < KERNEL_COUNT; kernel++) {
        bool passed = true;

        for (int i = 0; i < COUNT(shapes); i++) {
            npu_gemm_t product = new_product(shapes[i][0], shapes[i][1], shapes[i][2]);

            leave_junk();
            passed &= matches_sw(kernel, &product);
            free_product(&product);
        }
        check(passed, "%s", kernel_names[kernel]);
    }
}
