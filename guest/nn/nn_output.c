/* SPDX-License-Identifier: MIT
 *
 * Requantises sums as they are read from L0C.
 */
#include "nn_output.h"

void nn_store_lane(const nn_requantiser_t *channel, int l0c_word, int rows, int8_t *output,
                   ptrdiff_t stride)
{
    for (int row = 0; row < rows; row++) {
        int32_t sum = (int32_t)npu_bus_read(NPU_L0C_DATA(l0c_word + 4 * row));

        output[row * stride] = nn_requantise(sum, channel->channel, channel->range);
    }
}

void nn_store_tile(const nn_requantiser_t *channels, int count, int l0c_row, int rows,
                   int8_t *output, ptrdiff_t stride)
{
    for (int lane = 0; lane < count; lane++)
        nn_store_lane(channels + lane, 4 * l0c_row + lane, rows, output + lane, stride);
}
