/* SPDX-License-Identifier: MIT
 *
 * The trap handler: prints the cause and ends the program.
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
    npu_runtime_stop(ABI_EXIT_TRAP);
}
