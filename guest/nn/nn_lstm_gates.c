/* SPDX-License-Identifier: MIT
 *
 * From an LSTM's sums to its gates, and from those to its cell state.
 */
#include "nn_lstm_internal.h"
#include "nn_output.h"

#define FRACTION_BITS 15 /* of a sigmoid or a tanh */
#define ONE INT16_MAX

/* nn_multiply(), as a long multiplication by the bytes of x. Adding 2^31 makes x unsigned, and
 * makes the result too large by exactly the multiplier. */
NPU_INLINE int32_t multiply_by_table(int32_t x, int32_t multiplier, const nn_multiple_t *multiples)
{
    const uint32_t bytes = (uint32_t)x ^ 0x80000000u;
    const nn_multiple_t top = multiples[bytes >> 24];
    uint32_t carry = 1u << 30;

#pragma GCC unroll 3
    for (int bit = 0; bit < 24; bit += 8) {
        const nn_multiple_t next = multiples[bytes >> bit & 255];

        carry = next.high + ((carry + next.low) >> 8);
    }
    return (int32_t)(2 * top.high + ((carry + top.low) >> 7) - (uint32_t)multiplier);
}

void nn_add_to_gates(const nn_lstm_t *lstm, const nn_gate_weights_t *weights, const int32_t *sums,
                     int stride, nn_int16_t *gates)
{
    const int32_t *bias = weights->biases;
    const nn_multiple_t *multiples = weights->multiples;

    for (int gate = 0; gate < lstm->gates; gate++, multiples += 256) {
        const nn_scale_t scale = weights->scales[gate];
        const int left = scale.shift > 0 ? scale.shift : 0;
        const int right = left - scale.shift;

        for (const nn_int16_t *end = gates + lstm->cells; gates != end; gates++, sums += stride) {
            const int32_t x = (int32_t)((uint32_t)nn_wrapping_add(*sums, *bias++) << left);
            const int32_t product = NN_MULTIPLIER
                                        ? nn_multiply(x, scale.multiplier)
                                        : multiply_by_table(x, scale.multiplier, multiples);

            *gates = nn_saturate16(nn_wrapping_add(*gates, nn_round_shift(product, right)));
        }
    }
}

NPU_INLINE int32_t at_magnitude(nn_curve_t curve, int32_t x)
{
    return curve.values[npu_min((x < 0 ? -x : x) << curve.shift, curve.last)];
}

NPU_INLINE int32_t sigmoid_of(nn_curve_t curve, int32_t x)
{
    return x < 0 ? ONE - at_magnitude(curve, x) : at_magnitude(curve, x);
}

NPU_INLINE int32_t tanh_of(nn_curve_t curve, int32_t x)
{
    return x < 0 ? -at_magnitude(curve, x) : at_magnitude(curve, x);
}

/* Applies a gate's peephole and normalisation, if it has them, and returns its values. */
static const nn_int16_t *complete(const nn_lstm_t *lstm, int gate, nn_int16_t *gates,
                                  const nn_int16_t *cells)
{
    const int first = gate * lstm->cells;
    nn_int16_t *values = gates + first;

    if (lstm->peepholes.weights && gate != NN_CELL_GATE) {
        const int16_t *weights = lstm->peepholes.weights + first;

        for (int i = 0; i < lstm->cells; i++) {
            const int32_t term =
                nn_lstm_rescale(nn_times16(weights[i], cells[i]), lstm->peepholes.scales[gate]);

            values[i] = nn_saturate16(nn_wrapping_add(values[i], term));
        }
    }
    if (lstm->norm.weights)
        nn_normalise_gate(lstm, gate, values);
    return values;
}

static void update_state(const nn_lstm_t *lstm, nn_int16_t *gates, nn_int16_t *cells)
{
    const nn_int16_t *forget = complete(lstm, NN_FORGET_GATE, gates, cells);
    const nn_int16_t *candidate = complete(lstm, NN_CELL_GATE, gates, cells);
    const nn_int16_t *input =
        lstm->gates > NN_INPUT_GATE ? complete(lstm, NN_INPUT_GATE, gates, cells) : NULL;
    const nn_curve_t sigmoid = lstm->sigmoid;
    const nn_curve_t tanh = lstm->tanh;
    const int shift = 2 * FRACTION_BITS - lstm->cell_fraction_bits;

    for (int i = 0, count = lstm->cells; i < count; i++) {
        const int32_t keep = sigmoid_of(sigmoid, forget[i]);
        const int32_t take = input ? sigmoid_of(sigmoid, input[i]) : ONE - keep;
        const int32_t kept = nn_round_shift(nn_times16(cells[i], keep), FRACTION_BITS);
        const int32_t taken = nn_round_shift(nn_times16(tanh_of(tanh, candidate[i]), take), shift);

        cells[i] = (int16_t)nn_limit(kept + taken, lstm->cell_min, lstm->cell_max);
    }
}

void nn_update_cells(const nn_lstm_t *lstm, nn_int16_t *gates, nn_int16_t *cells, int8_t *hidden)
{
    update_state(lstm, gates, cells);

    /* The output gate's peephole sees the new state. */
    const nn_int16_t *output = complete(lstm, NN_OUTPUT_GATE, gates, cells);
    const nn_curve_t sigmoid = lstm->sigmoid;
    const nn_curve_t tanh = lstm->cell_tanh;

    for (int i = 0, count = lstm->cells; i < count; i++) {
        const int32_t product = nn_times16(tanh_of(tanh, cells[i]), sigmoid_of(sigmoid, output[i]));

        hidden[i] = nn_output(lstm->hidden, (uint32_t)product);
    }
}
