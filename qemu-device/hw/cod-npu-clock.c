/*
 * The teaching NPU: choosing the clock, and the totals that depend on it
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "system/qtest.h"
#include "cod-npu-clock.h"

void cod_npu_choose_clock(CodNpuState *s)
{
    if (icount_enabled()) {
        s->clock = COD_NPU_CLOCK_ICOUNT;
    } else if (qtest_enabled()) {
        s->clock = COD_NPU_CLOCK_QTEST;
    } else {
        s->clock = COD_NPU_CLOCK_NONE;
    }
}

CodNpuTotals cod_npu_totals(CodNpuState *s)
{
    const NpuCounters *bus = &s->core.count;
    CodNpuTotals totals = { .count = {
        [COD_NPU_READS] = bus->reads,
        [COD_NPU_WRITES] = bus->writes,
        [COD_NPU_LDTILE] = bus->ldtile,
        [COD_NPU_TMUL] = bus->tmul,
        [COD_NPU_TMUL_ROWS] = bus->tmul_rows,
    } };

    /* What cannot be counted reads as zero, not as something plausible. */
    if (s->clock != COD_NPU_CLOCK_NONE) {
        totals.count[COD_NPU_CYCLES] = cod_npu_now(s);
    }
    if (s->clock == COD_NPU_CLOCK_ICOUNT) {
        totals.count[COD_NPU_INSTRUCTIONS] = cod_npu_instructions(s);
    }
    return totals;
}
