/* SPDX-License-Identifier: MIT
 *
 * A raw image for the course's board: 8 MiB, of which the last is the stack.
 */
MEMORY {
    ram : ORIGIN = 0x80000000, LENGTH = 7M
}
REGION_ALIAS("FIRST", ram);
REGION_ALIAS("CODE", ram);
REGION_ALIAS("DATA", ram);

__heap_end = ORIGIN(ram) + LENGTH(ram);
__stack_bottom = __heap_end;
__stack_top = 0x80800000;

INCLUDE sections.ld
