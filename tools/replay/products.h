/* SPDX-License-Identifier: MIT
 *
 * The products that a guest names in a trace's notes, and which of their blocks each TMUL uses.
 */
#ifndef PRODUCTS_H
#define PRODUCTS_H

#include <jansson.h>

#include "model/npu-core.h"

/* Takes the text after "#@ ". False if the note is not about a product. */
bool products_take_note(const char *note, NpuDepths depths);

void products_write(const NpuCore *npu, uint32_t offset);
void products_ldtile(void);

/* Adds to the event what is recognised of the TMUL that has just started. */
void products_tmul(const NpuCore *npu, json_t *event);

#endif
