/* SPDX-License-Identifier: MIT
 *
 * An LSTM's products that no table can serve. Without a multiplier, unrolled shifts and additions
 * are several times as fast as libgcc's loops.
 */
#include "nn_lstm_internal.h"

int32_t nn_lstm_multiply(int32_t x, int32_t multiplier)
{
    uint32_t product = 1u << 30;

    if (NN_MULTIPLIER)
        return nn_multiply(x, multiplier);
#pragma GCC unroll 31
    for (int bit = 0; bit < 31; bit++) {
        if (x >> bit & 1)
            product += (uint32_t)multiplier;
        product >>= 1;
    }
    return (int32_t)product - (x < 0 ? multiplier : 0);
}

int32_t nn_lstm_rescale(int32_t x, nn_scale_t scale)
{
    if (scale.shift > 0)
        return nn_lstm_multiply((int32_t)((uint32_t)x << scale.shift), scale.multiplier);
    return nn_round_shift(nn_lstm_multiply(x, scale.multiplier), -scale.shift);
}
