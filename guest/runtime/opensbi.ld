/* SPDX-License-Identifier: MIT
 *
 * OpenSBI's payload. The stack is below it, so that an overflow reaches the firmware's protected
 * memory and traps instead of corrupting data.
 */
MEMORY {
    ram : ORIGIN = 0x80400000, LENGTH = (DEFINED(__ram_end) ? __ram_end : 0x87800000) - 0x80400000
}
REGION_ALIAS("FIRST", ram);
REGION_ALIAS("CODE", ram);
REGION_ALIAS("DATA", ram);

__stack_bottom = 0x80080000;
__stack_top = ORIGIN(ram);
__heap_end = ORIGIN(ram) + LENGTH(ram);

INCLUDE sections.ld
