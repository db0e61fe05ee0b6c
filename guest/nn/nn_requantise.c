/* SPDX-License-Identifier: MIT
 *
 * Requantises sums to int8. A network spends about as long here as in the NPU.
 */
#include "nn_internal.h"

void nn_requantise_channel(const int32_t *sums, int sums_stride, int8_t *output, int output_stride,
                           int count, const nn_channel_t *channel, const nn_range_t *range)
{
    const nn_channel_t own = *channel;
    const nn_range_t limits = *range;

    if (own.scale.shift > -2) {
        for (; count > 0; count--, sums += sums_stride, output += output_stride)
            *output = nn_requantise(*sums, own, limits);
        return;
    }
    /* The usual case. With the multiplier doubled, the result is the product's high word. */
    const uint32_t doubled = 2 * (uint32_t)own.scale.multiplier;
    const int all_but_one = -own.scale.shift - 1;
    const int32_t half_and_zero_point = 1 + 2 * limits.zero_point;

    for (const int32_t *end = sums + count * sums_stride; sums != end; sums += sums_stride) {
        int64_t product = (int64_t)nn_wrapping_add(*sums, own.bias) * doubled;
        int32_t x = (int32_t)(product >> 32) + (int32_t)((uint32_t)product >> 31);

        *output = nn_clamp((((x - (x < 0)) >> all_but_one) + half_and_zero_point) >> 1, limits);
        output += output_stride;
    }
}
