/* SPDX-License-Identifier: MIT
 *
 * How the parts of nn_conv2d() fit together.
 *
 *   panel   some consecutive pixels of a chunk, one in each row of L0A
 *   block   the few tiles of one panel that are summed in L0C together
 */
#ifndef NN_CONV2D_INTERNAL_H
#define NN_CONV2D_INTERNAL_H

#include "gemm/npu_gemm_internal.h"
#include "nn_conv2d.h"
#include "nn_internal.h"

#define NN_TILE_BYTES 16

/* nn_conv2d_planes.c */

typedef struct {
    int top; /* the input row and column of the first window's corner, which may be negative */
    int left;
    int rows;
    int columns;
    int images;
    int pixels;            /* in all its images */
    ptrdiff_t image_bytes; /* from one input image to the next */
} nn_chunk_t;

/* `image` points to the first channel of one group. */
void nn_fill_planes(const nn_conv2d_t *conv, const nn_chunk_t *chunk, const int8_t *image,
                    int8_t *planes);

/* nn_conv2d_block.c */

typedef struct {
    const int8_t *pixels; /* the panel's place in the first plane */
    int32_t next;         /* bytes from there to step 0 of the block after this one */
    const int32_t *step_offsets;
    const int32_t *end_of_offsets;
    ptrdiff_t step_bytes; /* of weights */
    unsigned half;        /* the first row of the half of L0A that holds step 0 */
} nn_panel_t;

typedef struct {
    int tiles;
    /* Leaves tile t at row t * height of L0C. False if the NPU stays busy. */
    bool (*sum)(nn_panel_t *panel, const int8_t *weights);
} nn_conv2d_block_t;

typedef struct {
    int height;
    nn_conv2d_block_t blocks[4]; /* from the widest down to one tile */
} nn_shape_t;

/* From the shortest to the tallest, and then one of height 0. */
extern const nn_shape_t nn_conv2d_shapes[];

#endif
