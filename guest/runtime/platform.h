/* SPDX-License-Identifier: MIT
 *
 * What the runtime's C and assembly share. The platform is chosen by defining NPU_OPENSBI,
 * NPU_BOARD, NPU_BOARD and NPU_MONITOR, or none of them for the bare emulator.
 */
#ifndef NPU_PLATFORM_H
#define NPU_PLATFORM_H

#define UART_DATA 0x10000000
#define UART_STATUS 0x10000005
#define UART_RECEIVED 0x01
#define UART_READY_TO_SEND 0x20

#define FINISHER 0x100000
#define FINISHER_PASS 0x5555
#define FINISHER_FAIL 0x3333

/* Higher statuses are the tools' own. */
#define LAST_PROGRAM_STATUS 119
#define TRAP_STATUS 122

/* Words by which the tools recognise a place in an image that has no symbols. */
#define LINK_MAGIC 0x4b4e494c          /* "LINK" */
#define FATAL_HANDLER_MAGIC 0x50415254 /* "TRAP" */
#define END_SPIN_MAGIC 0x4e495053      /* "SPIN" */

#ifndef __ASSEMBLER__

#include <stdint.h>

_Noreturn void npu_runtime_main(void);
_Noreturn void npu_runtime_trap(uint32_t cause, uint32_t pc, uint32_t address);
_Noreturn void npu_runtime_stop(int status);

/* These do not go through stdio, which may be what has just failed. */
void npu_runtime_print(const char *text);
void npu_runtime_print_hex(uint32_t number);

#endif

#endif
