/* SPDX-License-Identifier: MIT
 *
 * The emulator without firmware. The stack is at the bottom of RAM, so that an overflow traps
 * instead of corrupting data.
 */
MEMORY {
    first : ORIGIN = 0x80000000, LENGTH = 256
    ram : ORIGIN = 0x80100000, LENGTH = (DEFINED(__ram_end) ? __ram_end : 0x87800000) - 0x80100000
}
REGION_ALIAS("FIRST", first);
REGION_ALIAS("CODE", ram);
REGION_ALIAS("DATA", ram);

__stack_bottom = ORIGIN(first) + LENGTH(first);
__stack_top = ORIGIN(ram);
__heap_end = ORIGIN(ram) + LENGTH(ram);

INCLUDE sections.ld
