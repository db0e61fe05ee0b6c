/* SPDX-License-Identifier: MIT
 *
 * From sums to int8 outputs, for the operators that drive the NPU themselves.
 */
#ifndef NN_OUTPUT_H
#define NN_OUTPUT_H

#include "nn_internal.h"

/* Reads `rows` rows of L0C from `l0c_row`, and stores lanes 0 to count - 1 (count is 1 to 4),
 * requantised by channels[lane], at output[row * stride + lane]. The TMUL must be over. */
void nn_store_tile(const nn_requantiser_t *channels, int count, int l0c_row, int rows,
                   int8_t *output, ptrdiff_t stride);

/* The same for one lane: reads every fourth word of L0C from `l0c_word`, which is
 * 4 * row + lane, and stores at output[row * stride]. */
void nn_store_lane(const nn_requantiser_t *channel, int l0c_word, int rows, int8_t *output,
                   ptrdiff_t stride);

#endif
