/* SPDX-License-Identifier: MIT
 *
 * The board's own timer, which must count every cycle. Programs use it through npu_meter.h.
 * npu.mk defines NPU_TIMER, and one of NPU_TIMER_MTIME, NPU_TIMER_CYCLE and NPU_TIMER_ADDRESS.
 */
#ifndef NPU_TIMER_H
#define NPU_TIMER_H

/* Where the timer is, and its width. Address 0 stands for the CSR. */
#if defined(NPU_TIMER_MTIME)
#define NPU_TIMER_ADDRESS 0x0200bff8
#define NPU_TIMER_BITS 64
#elif defined(NPU_TIMER_CYCLE)
#define NPU_TIMER_ADDRESS 0
#define NPU_TIMER_BITS 64
#else
#define NPU_TIMER_BITS 32
#endif

#if defined(NPU_TIMER) && !defined(__ASSEMBLER__)

#include "npu_bus.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The low 32 bits, in one instruction. A difference of two is right across a wrap-around. */
NPU_INLINE uint32_t npu_timer_low(void)
{
#ifdef NPU_TIMER_CYCLE
    uint32_t low;

    __asm__ volatile("rdcycle %0" : "=r"(low));
    return low;
#else
    return npu_bus_read(NPU_TIMER_ADDRESS);
#endif
}

/* These are in the runtime. */
uint64_t npu_timer_cycles(void);
void npu_timer_region_begin(const char *name);
void npu_timer_region_end(void);

#ifdef __cplusplus
}
#endif

#endif

#endif
