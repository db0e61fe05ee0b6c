/* SPDX-License-Identifier: MIT
 *
 * A patch of an image in L0A, one row for four channels of a pixel, laid out so that every tap of a
 * window is one TMUL.
 *
 * Along each axis the pixels go to numbered slots, such that output i reads slot first_slot[tap] + i.
 * With a stride of 1 that is the image's own order. With a stride of 2, the even pixels come first
 * and the odd ones after them; each such set is a phase. Three outputs of a 3-tap window need:
 *
 *     slot    0 1 2 3 4 5 6
 *     pixel   0 2 4 6 1 3 5      taps 0, 1 and 2 start at slots 0, 4 and 1
 *
 * The pixel in slots y and x is L0A row y * pitch + x.
 */
#ifndef NN_PATCH_H
#define NN_PATCH_H

#include "nn_depthwise.h"
#include "nn_internal.h"

#define NN_PATCH_ROWS (NPU_L0A_DEPTH < NPU_L0C_DEPTH ? NPU_L0A_DEPTH : NPU_L0C_DEPTH)

/* One axis of the image, in bytes, so that a walk along it needs no multiplication. */
typedef struct {
    int size;
    int first; /* the first tap of the first output; negative in the padding */
    int stride;
    int dilation;
    int phases; /* taps this far apart are in the same phase, */
    int shift;  /* and start this many slots apart */
} nn_image_axis_t;

/* The slots of one phase that are inside the image. */
typedef struct {
    int row;    /* of L0A, from the patch's corner */
    int offset; /* in the image */
    int count;
} nn_run_t;

typedef struct {
    nn_block_t block;
    int rows; /* of L0A, from the first slot to after the last */
    bool padded;
    int run_count;
    nn_run_t runs[NN_PATCH_ROWS];
    uint8_t first_row[NN_PATCH_ROWS]; /* of each tap */
} nn_patch_axis_t;

typedef struct {
    int pixel_bytes;
    uint32_t padding; /* a row of L0A */
    nn_image_axis_t image_y;
    nn_image_axis_t image_x;
    int pitch; /* at least the number of slots along x */
    nn_patch_axis_t y;
    nn_patch_axis_t x;
} nn_patch_t;

/* `bytes` is the distance between neighbouring pixels. */
nn_image_axis_t nn_image_axis(const nn_axis_t *axis, int bytes);

int nn_patch_slots(const nn_image_axis_t *image, nn_block_t block);

/* Lays out the blocks in patch->y and patch->x. The first tap of the first output is at byte offsets
 * `top` and `left`. The padding is written to L0A now, and stays there for all channels. */
void nn_patch_place(nn_patch_t *patch, int top, int left);

/* Writes the pixels to L0A. `image` points to the first of `channels` channels, 1 to 4. */
void nn_patch_write(const nn_patch_t *patch, const int8_t *image, int channels);

#endif
