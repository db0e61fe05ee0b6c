/* SPDX-License-Identifier: MIT
 *
 * The parts of an LSTM's step that run on the CPU.
 */
#ifndef NN_LSTM_INTERNAL_H
#define NN_LSTM_INTERNAL_H

#include "nn_internal.h"
#include "nn_lstm.h"

/* The arena is declared as bytes. */
typedef int16_t __attribute__((may_alias)) nn_int16_t;

NPU_INLINE int32_t nn_limit(int32_t x, int32_t min, int32_t max)
{
    return x < min ? min : x > max ? max : x;
}

NPU_INLINE int16_t nn_saturate16(int32_t x)
{
    return (int16_t)nn_limit(x, INT16_MIN, INT16_MAX);
}

/* The low 32 bits of x * y, where y fits in an int16. */
NPU_INLINE int32_t nn_times16(int32_t x, int32_t y)
{
    uint32_t product = y < 0 ? -((uint32_t)x << 15) : 0;

    if (NN_MULTIPLIER)
        return (int32_t)((uint32_t)x * (uint32_t)y);
#pragma GCC unroll 15
    for (int bit = 0; bit < 15; bit++) {
        if (y >> bit & 1)
            product += (uint32_t)x << bit;
    }
    return (int32_t)product;
}

/* nn_multiply() and nn_rescale(), for a multiplier that is not negative. */
int32_t nn_lstm_multiply(int32_t x, int32_t multiplier);
int32_t nn_lstm_rescale(int32_t x, nn_scale_t scale);

/* Scales raw sums, which are `stride` apart, and adds them to all the gates. */
void nn_add_to_gates(const nn_lstm_t *lstm, const nn_gate_weights_t *weights, const int32_t *sums,
                     int stride, nn_int16_t *gates);

/* Updates one batch's cell state from its gates, and gives an int8 for each cell. */
void nn_update_cells(const nn_lstm_t *lstm, nn_int16_t *gates, nn_int16_t *cells, int8_t *hidden);

void nn_normalise_gate(const nn_lstm_t *lstm, int gate, nn_int16_t *values);

#endif
