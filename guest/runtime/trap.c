/* SPDX-License-Identifier: MIT
 *
 * Every trap is fatal.
 */
#include "platform.h"

void npu_runtime_trap(uint32_t cause, uint32_t pc, uint32_t address)
{
    npu_runtime_print("trap: cause ");
    npu_runtime_print_hex(cause);
    npu_runtime_print(", pc ");
    npu_runtime_print_hex(pc);
    npu_runtime_print(", address ");
    npu_runtime_print_hex(address);
    npu_runtime_print("\n");
    npu_runtime_stop(TRAP_STATUS);
}
