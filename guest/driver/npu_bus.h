/* SPDX-License-Identifier: MIT
 *
 * The two accessors that all of the driver's MMIO goes through.
 */
#ifndef NPU_BUS_H
#define NPU_BUS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef NPU_HOST_BUS

/* Forced inlining would take a minute to compile under the host's sanitizers. */
#define NPU_INLINE static inline

/* The host tests connect these to the model. */
uint32_t npu_bus_read(uintptr_t address);
void npu_bus_write(uintptr_t address, uint32_t value);

#else

#define NPU_INLINE static inline __attribute__((always_inline))

NPU_INLINE uint32_t npu_bus_read(uintptr_t address)
{
    return *(volatile uint32_t *)address;
}

NPU_INLINE void npu_bus_write(uintptr_t address, uint32_t value)
{
#ifdef NPU_GUARD_STORES
    /* The NPU acknowledges a write for two cycles, and some CPUs take the second for that of the
     * next load or store. The compiler cannot put anything inside one asm statement. The store is
     * sw, spelt so that guard_stores.h does not add a second nop. */
    __asm__ volatile(".insn s STORE, 2, %z1, %0\n\tnop"
                     : "=m"(*(volatile uint32_t *)address)
                     : "rJ"(value));
#else
    *(volatile uint32_t *)address = value;
#endif
}

#endif

#ifdef __cplusplus
}
#endif

#endif
