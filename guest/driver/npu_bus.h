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
    *(volatile uint32_t *)address = value;
}

#endif

#ifdef __cplusplus
}
#endif

#endif
