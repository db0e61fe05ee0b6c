/* SPDX-License-Identifier: MIT
 *
 * One general copy, which pads, joins, slices, transposes, tiles and resizes tensors.
 */
#ifndef NN_COPY_H
#define NN_COPY_H

#include <stdbool.h>

#include "nn.h"

#ifdef __cplusplus
extern "C" {
#endif

#define NN_COPY_LOOPS 6

/* Distances in bytes, which may be negative. */
typedef struct {
    int32_t input;
    int32_t output;
} nn_offsets_t;

/* Each turn of a regular loop is `step` further on than the one before. The turns of an irregular
 * loop are at the offsets in the copy's list, from `first_listed` on. */
typedef struct {
    int count;
    nn_offsets_t step;
    bool irregular;
    int first_listed;
} nn_copy_loop_t;

/* First sets `fill_size` bytes of the output to `fill`. Then runs `depth` nested loops, at least
 * one. Each turn of the innermost copies `run` neighbouring bytes, at `start` plus the offsets of
 * all the loops. It uses whole words where it can, and never multiplies. */
typedef struct {
    int fill_size;
    int8_t fill;
    nn_offsets_t start;
    int run;
    int depth;
    nn_copy_loop_t loops[NN_COPY_LOOPS]; /* the outermost first */
    const nn_offsets_t *list;
} nn_copy_t;

/* Other bytes of the output stay as they are, so several copies can each write a part of it. */
void nn_copy(const nn_copy_t *copy, const int8_t *input, int8_t *output);

#ifdef __cplusplus
}
#endif

#endif
