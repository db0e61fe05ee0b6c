/* SPDX-License-Identifier: MIT
 *
 * How a depthwise convolution is cut up. Sizes are multiplied and divided here, once for the layer,
 * because the board's CPU does that slowly.
 *
 * The output is cut into blocks, and the window into parts. One part for one block needs one patch
 * in L0A. With a stride of 2, even taps read only even pixels and odd taps only odd ones. Each such
 * set of taps is a phase. A part is one phase, or a piece of one if the window is large.
 */
#ifndef NN_DEPTHWISE_PLAN_H
#define NN_DEPTHWISE_PLAN_H

#include "nn_depthwise.h"
#include "nn_patch.h"

/* A distance along one axis of the window. */
typedef struct {
    int taps;
    int weights; /* words */
    int bytes;   /* of the input */
} nn_tap_step_t;

/* One axis of the layer. */
typedef struct {
    nn_block_t block;
    int window;
    int phases;
    int shift;              /* slots of the patch from one tap of a phase to the next */
    nn_tap_step_t to_phase; /* from one phase to the next */
    nn_tap_step_t to_tap;   /* from one tap of a phase to the next */
    int first;              /* in bytes of the input: the first tap of the first output, */
    int block_bytes;        /* and from one block to the next */
} nn_cut_t;

typedef struct {
    nn_cut_t y;
    nn_cut_t x;
    nn_patches_t patches;
    int shift_down; /* rows of L0A from one line of a part's taps to the next */
    int taps;
    int outputs;     /* channels */
    int output_line; /* bytes */
} nn_depthwise_plan_t;

/* One part for one block, along one axis. */
typedef struct {
    nn_span_t span;
    int taps;
    int weights; /* the index of its first tap's */
} nn_part_t;

void nn_depthwise_plan(const nn_depthwise_t *layer, nn_depthwise_plan_t *plan);

/* Lists the parts for `outputs` outputs whose first tap is at `offset`. Returns the list's end. */
nn_part_t *nn_list_parts(nn_part_t *parts, const nn_cut_t *cut, const nn_patch_axis_t *axis,
                         int offset, int outputs);

#endif
