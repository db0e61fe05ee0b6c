/* SPDX-License-Identifier: MIT
 *
 * Asks the emulator for shadow memory before any checked code runs. It comes filled with zeros.
 */
#define METER_SHADOW 0x20010180 /* NPU_METER_BASE + NPU_METER_SHADOW */

    .section .text.__wrap__start, "ax"
    .globl __wrap__start
__wrap__start:
    li t0, METER_SHADOW
    sw zero, 0(t0)
    tail __real__start
