/* SPDX-License-Identifier: MIT
 *
 * 64 bits of cycles from the board's timer, which the CPU can only read 32 bits at a time.
 */
#include "npu.h"
#include "npu_timer.h"
#include "platform.h"

#if defined(NPU_TIMER) && NPU_TIMER_BITS == 64

static uint32_t read_high(void)
{
#ifdef NPU_TIMER_CYCLE
    uint32_t high;

    __asm__ volatile("rdcycleh %0" : "=r"(high));
    return high;
#else
    return npu_bus_read(NPU_TIMER_ADDRESS + 4);
#endif
}

uint64_t npu_timer_cycles(void)
{
    uint32_t high, low;

    /* If the high word has changed, the low one may be from before the carry or after it. */
    do {
        high = read_high();
        low = npu_timer_low();
    } while (high != read_high());
    return (uint64_t)high << 32 | low;
}

#elif defined(NPU_TIMER)

#define WITHIN(start, size) (NPU_TIMER_ADDRESS >= (start) && NPU_TIMER_ADDRESS - (start) < (size))

#if NPU_TIMER_ADDRESS % 4 || NPU_TIMER_ADDRESS > 0xffffffff
#error "NPU_TIMER must be a 32-bit address that is a multiple of 4"
#elif WITHIN(0, ABI_BOOT_ROM_END) || WITHIN(ABI_UART_BASE, ABI_UART_SIZE) ||                       \
    WITHIN(NPU_BASE, 0x10000) || WITHIN(ABI_RAM_BASE, ABI_BOARD_RAM_END - ABI_RAM_BASE)
#error "NPU_TIMER must not be in RAM, the NPU, the UART or the first 8 KiB"
#endif

/* The count is right as long as this is called at least once in 2^32 cycles. */
uint64_t npu_timer_cycles(void)
{
    static uint64_t cycles;

    cycles += (uint32_t)(npu_timer_low() - (uint32_t)cycles);
    return cycles;
}

#endif
