/*
 * The teaching NPU: which cycle it is
 *
 *     now     = instructions * cpi + waited
 *     request = max(now, previous acknowledge + 2)
 *     waited += acknowledge - now
 *
 * Host time is never used.  docs/timing.md has the reasons and the limits.
 * These are inline because every access runs them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_MISC_COD_NPU_CLOCK_H
#define HW_MISC_COD_NPU_CLOCK_H

#include "qemu/error-report.h"
#include "qemu/timer.h"
#include "system/cpu-timers.h"
#include "cod-npu.h"

/* Within an access, this includes the instruction that makes it. */
static inline uint64_t cod_npu_instructions(CodNpuState *s)
{
    return icount_get_raw() - s->instructions_after_end;
}

static inline uint64_t cod_npu_now(CodNpuState *s)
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

static inline uint64_t cod_npu_request_cycle(CodNpuState *s,
                                             const NpuAccess *access,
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

static inline void cod_npu_acknowledge(CodNpuState *s, uint64_t now,
                                       uint64_t ack)
{
    s->waited += ack - now;
    s->bus_free = ack + NPU_BUS_GAP;
}

#endif
