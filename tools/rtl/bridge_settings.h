/* SPDX-License-Identifier: MIT
 *
 * Included before everything in a library of RTL, Verilator's own runtime too.
 */
#include <stdio.h>

/* Standard output is not the design's to use. */
void bridge_print(const char *format, ...);
#define VL_PRINTF bridge_print
#define VL_VPRINTF(...) vfprintf(stderr, __VA_ARGS__)

/* Verilator's versions would end the process. */
#define VL_USER_FINISH
#define VL_USER_STOP
#define VL_USER_FATAL
