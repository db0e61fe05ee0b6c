/* SPDX-License-Identifier: MIT
 *
 * nn_store_tile() for a block of pixels with junk rows of L0C between its lines.
 */
#ifndef NN_OUTPUT_BLOCK_H
#define NN_OUTPUT_BLOCK_H

#include "nn_requantiser.h"

/* Pixel (y, x) is in row y * pitch + x of L0C, and goes to y * line_bytes + x * pixel_bytes. */
typedef struct {
    int width;
    int pitch;
    int last_line; /* its first row of L0C */
    int line_bytes;
    int pixel_bytes;
} nn_output_block_t;

/* Stores lanes 0 to count - 1, requantised by channels[lane]. The TMUL must be over. */
void nn_store_block(const nn_requantiser_t *channels, int count, const nn_output_block_t *block,
                    int8_t *output);

#endif
