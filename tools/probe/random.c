/* SPDX-License-Identifier: MIT
 *
 * Seeded random stimulus for the given depths, in lock-step with the model.
 */
#include <stdlib.h>

#include "probes.h"

enum {
    COMMANDS = 300,
    MISUSE_STEPS = 30000,
};

static unsigned short state[3];

static uint32_t any_word(void)
{
    return (uint32_t)jrand48(state);
}

static unsigned below(unsigned limit)
{
    return (unsigned)nrand48(state) % limit;
}

static void fill_buffers(void)
{
    state[0] = state[1] = state[2] = 1;
    for (unsigned row = 0; row < bench.depths.l0a; row++)
        put_l0a(row, any_word());
    for (unsigned row = 0; row < bench.depths.l0b; row++)
        put_l0b(row, any_word());
    ldtile(0);
    for (unsigned row = 0; row < bench.depths.l0c; row += tallest_tmul())
        tmul(0, row, tallest_tmul(), false);
}

/* Makes the accesses that are allowed while this TMUL runs. */
static void work_beside(unsigned a_base, unsigned c_base, unsigned rows)
{
    NpuDepths depths = bench.depths;

    for (unsigned count = below(8); count > 0; count--) {
        idle(below(4));
        put_l0b(below(depths.l0b), any_word());
        if (rows < depths.l0a)
            put_l0a(npu_wrap(a_base + rows + below(depths.l0a - rows), depths.l0a), any_word());
        if (rows < depths.l0c)
            get_l0c(npu_wrap(c_base + rows + below(depths.l0c - rows), depths.l0c), below(LANES));
    }
}

void probe_random_use(void)
{
    NpuDepths depths = bench.depths;

    bench.rtl.check = NPU_RTL_VALUES;
    fill_buffers();
    for (int i = 0; i < COMMANDS; i++) {
        unsigned a_base = below(depths.l0a), c_base = below(depths.l0c);
        unsigned rows = 1 + below(below(2) ? tallest_tmul() : LANES);

        put_l0a(a_base, any_word());
        set_tmul(a_base, c_base, rows);
        if (below(2)) {
            put(NPU_B_BASE, below(depths.l0b));
            put(NPU_CMD, NPU_LDTILE);
            put(NPU_B_BASE, below(depths.l0b));
            wait_while_busy();
        }
        put(NPU_CMD, NPU_TMUL | (below(2) ? NPU_ACC : 0));
        work_beside(a_base, c_base, rows);
        wait_while_busy();
        for (unsigned word = LANES * rows; word-- > 0;)
            get_l0c(npu_wrap(c_base + word / LANES, depths.l0c), word % LANES);
    }
}

/* One of the rows that the latest TMUL uses, or one next to them. */
static unsigned row_near(unsigned base, unsigned depth)
{
    return npu_wrap(base - 1 + below(bench.model.tmul.rows + 2), depth);
}

static void misuse_once(void)
{
    const NpuTmul *latest = &bench.model.tmul;
    unsigned choice = below(100);
    uint32_t word = any_word();

    if (choice < 12)
        put(NPU_CMD, word);
    else if (choice < 16)
        put(NPU_STATUS, word);
    else if (choice < 26)
        put(NPU_A_BASE + 4 * below(3), word);
    else if (choice < 30)
        put(NPU_M_ROWS, word % 3 ? below(8) : word);
    else if (choice < 40)
        put_l0a(row_near(latest->a_base, bench.depths.l0a), word);
    else if (choice < 46)
        put_l0b(below(bench.depths.l0b), word);
    else if (choice < 48)
        put(4 * below(NPU_WINDOW_SIZE / 4), word);
    else if (choice < 62)
        get(NPU_STATUS);
    else if (choice < 90)
        get_l0c(row_near(latest->c_base, bench.depths.l0c), word % LANES);
    else if (choice < 99)
        idle(below(12));
    else if (word % 4 == 0)
        reset();
}

/* With no regard for BUSY, ranges or reset. */
void probe_random_misuse(void)
{
    bench.rtl.check = NPU_RTL_EXACT;
    fill_buffers();
    for (int i = 0; i < MISUSE_STEPS; i++)
        misuse_once();
}
