/* SPDX-License-Identifier: MIT
 *
 * Layer normalisation of an LSTM's gate. Each rounding is the reference kernel's.
 */
#include "nn_lstm_internal.h"

#define UNIT 1024 /* of the mean and of the normalised values */

/* 1 / sqrt(x), by five steps of Newton's method on numbers with 28 fraction bits. */
static nn_scale_t inverse_root(int32_t x)
{
    const int32_t one = 1 << 28;
    const int32_t root_of_a_half = 1518500250; /* with 31 fraction bits */
    int32_t root = one;
    int shift = -11;

    if (x <= 1)
        return (nn_scale_t){INT32_MAX, 0};
    for (; x >= 2 * one; x /= 4)
        shift--;
    for (; x < one / 2; x *= 4)
        shift++;

    const int32_t half_x = nn_round_shift(x / 2, 1);

    for (int step = 0; step < 5; step++) {
        const int32_t cube = 64 * nn_lstm_multiply(nn_lstm_multiply(root, root), root);

        root = 8 * (nn_lstm_multiply(one + one / 2, root) - nn_lstm_multiply(half_x, cube));
    }
    root = nn_lstm_multiply(root, root_of_a_half);
    return shift > 0 ? (nn_scale_t){root << shift, 0} : (nn_scale_t){root, shift};
}

void nn_normalise_gate(const nn_lstm_t *lstm, int gate, nn_int16_t *values)
{
    const int count = lstm->cells;
    const int first = gate * count;
    const int16_t *weights = lstm->norm.weights + first;
    const int32_t *biases = lstm->norm.biases + first;
    int64_t sum = 0;
    int64_t squares = 0;

    for (int i = 0; i < count; i++) {
        sum += values[i];
        squares += nn_times16(values[i], values[i]);
    }

    const int32_t mean = (int32_t)(sum * UNIT / count);
    const int64_t spread = squares * (UNIT * UNIT / count) - (int64_t)mean * mean;
    const int32_t variance = (int32_t)(spread / UNIT / UNIT);
    const nn_scale_t scale =
        inverse_root(variance > 0 ? variance : lstm->norm.least_variances[gate]);

    for (int i = 0; i < count; i++) {
        const int32_t normal = nn_lstm_rescale(UNIT * values[i] - mean, scale);
        const int32_t weighted = nn_times16(normal, weights[i]);
        const int64_t biased = nn_wrapping_add(weighted, biases[i]);
        const int32_t rounded = (int32_t)((biased + (biased > 0 ? UNIT : -UNIT) / 2) / UNIT);

        values[i] = nn_saturate16(nn_lstm_rescale(rounded, lstm->norm.scales[gate]));
    }
}
