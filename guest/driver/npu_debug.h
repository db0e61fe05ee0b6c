/* SPDX-License-Identifier: MIT
 *
 * Printing L0A and L0B. The hardware cannot read them back, so these print a copy that
 * npu_fill_l0a() and npu_fill_l0b() keep. They work on the board too.
 */
#ifndef NPU_DEBUG_H
#define NPU_DEBUG_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A row that was not written through the driver, or was last written by npu_gemm(), shows '?'. */
void npu_print_l0a(int first_row, int rows);
void npu_print_l0b(void);

/* For code that stores to the NPU itself: makes the store, and keeps the copy up to date. */
void npu_debug_write(uintptr_t address, uint32_t value);

#ifdef __cplusplus
}
#endif

#endif
