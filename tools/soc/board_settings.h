/* SPDX-License-Identifier: MIT
 *
 * Included before everything in a simulated board, Verilator's own runtime too.
 */

/* Verilator's versions would end the process without an event. */
#define VL_USER_FINISH
#define VL_USER_STOP
#define VL_USER_FATAL
