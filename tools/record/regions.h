/* SPDX-License-Identifier: MIT
 *
 * The named regions of a trace. Each one that reaches into the window is sent as an event.
 */
#ifndef REGIONS_H
#define REGIONS_H

#include <stdint.h>

void regions_begin(uint64_t cycle, const char *name);
void regions_end(uint64_t cycle);

/* Those that are still open last to the end of the window. */
void regions_end_all(void);

#endif
