/*
 * The teaching NPU: which cycle it is
 *
 *     now     = instructions * cpi + waited
 *     request = max(now, previous acknowledge + 2)
 *     waited += acknowledge - now
 *
 * Host time is never used.  docs/timing.md has the reasons and the limits.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qemu/timer.h"
#include "system/cpu-timers.h"
#include "system/qtest.h"
#include "cod-npu.h"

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

/* Within an access, this includes the instruction that makes it. */
static uint64_t cod_npu_instructions(CodNpuState *s)
{
    return icount_get_raw() - s->instructions_after_end;
}

uint64_t cod_npu_now(CodNpuState *s)
{
    switch (s->clock) {
    case COD_NPU_CLOCK_ICOUNT:
        return cod_npu_instructions(s) * s->cpi + s->waited;
    case COD_NPU_CLOCK_QTEST:
        return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
    default:
        return s->bus_free;
    }
}

uint64_t cod_npu_request_cycle(CodNpuState *s, const NpuAccess *access,
                               uint64_t now)
{
    if (s->clock == COD_NPU_CLOCK_NONE) {
        bool poll = !access->write && access->offset / 4 == NPU_STATUS / 4;

        warn_report_once(TYPE_COD_NPU ": timing is not modelled, so races go "
                         "unseen; add -icount shift=0,sleep=off");
        if (!poll) {
            return MAX(s->bus_free, npu_idle_cycle(&s->core));
        }
    }
    return MAX(now, s->bus_free);
}

void cod_npu_acknowledge(CodNpuState *s, uint64_t now, uint64_t ack)
{
    s->waited += ack - now;
    s->bus_free = ack + NPU_BUS_GAP;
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
