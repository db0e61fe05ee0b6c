/* SPDX-License-Identifier: MIT
 *
 * Hands an error to the emulator, which reports it as a finding and decides whether the run ends.
 */
#include <stdarg.h>
#include <stdio.h>

#include "npu_meter.h"
#include "sanitize.h"

const error_kind_t npu_sanitize_out_of_bounds = {
    "out-of-bounds",
    "Nothing stops the access, so it reads or changes whatever is stored there.",
    "Check the index and the size, or make the array large enough for the largest case.",
};

void npu_sanitize_report(const error_kind_t *kind, const char *format, ...)
{
    /* Not on the stack, where the emulator looks for return addresses to tell places apart. */
    static char what[300];
    static bool reporting;
    va_list arguments;

    /* vsnprintf() calls functions that are checked. */
    if (reporting)
        return;
    reporting = true;
    va_start(arguments, format);
    vsnprintf(what, sizeof(what), format, arguments);
    va_end(arguments);
    reporting = false;

#ifdef NPU_BOARD
    npu_runtime_print(kind->kind);
    npu_runtime_print(": ");
    npu_runtime_print(what);
    npu_runtime_print("\n");
    npu_runtime_stop(ABI_EXIT_MISUSE);
#else
    const char *texts[] = {kind->kind, what, kind->board, kind->remedy};

    npu_meter_send(NPU_METER_FINDING, texts);
#endif
}
