/* SPDX-License-Identifier: MIT
 *
 * A program for the course's monitor. The last MiB of the user data area is the stack.
 */
MEMORY {
    code : ORIGIN = 0x80100000, LENGTH = 3M
    ram : ORIGIN = 0x80400000, LENGTH = 0x2f0000
}
REGION_ALIAS("FIRST", code);
REGION_ALIAS("CODE", code);
REGION_ALIAS("DATA", ram);

__heap_end = ORIGIN(ram) + LENGTH(ram);
__stack_bottom = __heap_end;
__stack_top = 0x807f0000;

INCLUDE sections.ld
