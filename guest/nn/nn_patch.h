/* SPDX-License-Identifier: MIT
 *
 * A patch of an image in L0A: a grid of pixels, one stride apart, with four channels in each row.
 *
 * Along each axis the pixels are numbered as slots, and the pixel in slots y and x is row
 * y * pitch + x. Neighbouring outputs read neighbouring slots, so a tap of the window is one TMUL.
 */
#ifndef NN_PATCH_H
#define NN_PATCH_H

#include "nn_internal.h"

#define NN_PATCH_ROWS npu_min(NPU_L0A_DEPTH, NPU_L0C_DEPTH)

/* Positions in the image are in bytes, so that a walk along an axis needs no multiplication. */
typedef struct {
    int size;
    int stride;
    int pitch; /* rows of L0A from one slot to the next; 1 along x */
} nn_patch_axis_t;

/* What all patches of one image share. */
typedef struct {
    nn_patch_axis_t y;
    nn_patch_axis_t x;
    int pixel_bytes;
    uint32_t padding; /* a row of L0A */
} nn_patches_t;

/* One patch along one axis. It starts at row 0. Rows from `begin` up to `end` are in the image, and
 * the others in the padding. */
typedef struct {
    int begin;
    int end;
    int rows;
    int offset; /* in the image, of the slot at `begin` */
} nn_span_t;

/* The span of `slots` slots from `offset`, which may be outside the image. */
void nn_patch_span(nn_span_t *span, const nn_patch_axis_t *axis, int offset, int slots);

NPU_INLINE bool nn_span_padded(const nn_span_t *span)
{
    return span->end - span->begin != span->rows;
}

/* Writes the slots outside the image to L0A. They can stay there for all channels. */
void nn_patch_pad(const nn_patches_t *patches, const nn_span_t *y, const nn_span_t *x);

/* Writes the other slots. `image` points to the first of `channels` channels, 1 to 4. */
void nn_patch_write(const nn_patches_t *patches, const nn_span_t *y, const nn_span_t *x,
                    const int8_t *image, int channels);

#endif
