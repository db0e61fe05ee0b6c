/* SPDX-License-Identifier: MIT
 *
 * Writing a Value Change Dump (IEEE 1364), in constant memory. A cycle is 10 ns.
 */
#ifndef VCD_H
#define VCD_H

#include <stdbool.h>
#include <stdint.h>

typedef unsigned vcd_wire_t;

bool vcd_open(int descriptor);

/* False if anything was not written. */
bool vcd_close(void);

/* The header. */
void vcd_begin_scope(const char *name);
void vcd_end_scope(void);
vcd_wire_t vcd_add_wire(const char *name, unsigned bits);
void vcd_end_header(void);

/* Time must not go back. Every wire starts as 0. */
void vcd_go_to(uint64_t cycle, bool second_half);
void vcd_set(vcd_wire_t wire, uint32_t value);

#endif
