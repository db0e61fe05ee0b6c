/* SPDX-License-Identifier: MIT
 *
 * Log-softmax in fixed point. The logarithm's method and constants are those of TensorFlow Lite's
 * reference kernel, as other methods round differently.
 */
#include "nn_arithmetic.h"
#include "nn_reciprocal.h"

enum {
    SUM_INTEGER_BITS = 12,
    OUTPUT_SHIFT = 22,         /* from Q5 to sixteenths */
    QUARTER = 1 << 23,         /* Q6 */
    ROOT_OF_HALF = 1518500250, /* Q0 */
};

/* ln(r * 2^(1/4)) as Q6, for a Q0 number r from 2^(-1/2) to 1, by a ratio of two polynomials. */
static int32_t log_near_one(int32_t r)
{
    const int32_t middle = 1805811301; /* 2^(-1/4) */
    const int32_t top_cubic = 117049297;
    const int32_t bottom_constant = 1057819769, bottom_linear = 638450708,
                  bottom_square = 127690142;
    const int32_t mean = (int32_t)(((uint32_t)r + middle + 1) / 2);
    const int32_t x = 2 * (r - middle), x2 = nn_multiply(x, x);
    const int32_t top = nn_multiply(x, r) + nn_multiply(nn_multiply(x, x2), top_cubic);
    const int32_t bottom_less_one =
        nn_multiply(mean, bottom_constant + x + nn_multiply(bottom_square, x2)) +
        nn_multiply(bottom_linear, x);

    return nn_multiply(nn_round_shift(top, 6), nn_reciprocal(bottom_less_one));
}

/* ln(sum) as Q5, for a Q12 sum of 1 or more. The sum is split into r * 2^(1/4) * 2^exponent, where
 * the exponent is an odd number of quarters. Of two candidates for r, the wrong one saturates. */
static int32_t logarithm(int32_t sum)
{
    const int32_t log_of_two = 1488522236;
    const int odd_bits = __builtin_clz((uint32_t)sum) - 1;
    const int even_bits = __builtin_clz((uint32_t)nn_multiply(sum, ROOT_OF_HALF)) - 1;
    const int32_t odd = nn_saturating_shift(nn_multiply(sum << odd_bits, ROOT_OF_HALF), 1);
    const int32_t even = nn_saturating_shift(sum, even_bits);
    const int quarters =
        4 * SUM_INTEGER_BITS - (odd_bits < even_bits ? 4 * odd_bits + 3 : 4 * even_bits + 1);

    return 2 *
           (nn_multiply(quarters * QUARTER, log_of_two) + log_near_one(odd < even ? odd : even));
}

static void log_softmax_row(const nn_log_softmax_t *layer, const int8_t *input, int8_t *output)
{
    const nn_range_t range = {INT8_MAX, INT8_MIN, INT8_MAX};
    const int32_t *differences = layer->differences;
    const int length = layer->length;
    int largest = INT8_MIN;
    int32_t sum = 0;

    for (int i = 0; i < length; i++)
        largest = input[i] > largest ? input[i] : largest;
    for (int i = 0; i < length; i++)
        sum += layer->weights[largest - input[i]];

    const int32_t log_of_sum = logarithm(sum);

    for (int i = 0; i < length; i++) {
        const int32_t result = differences[largest - input[i]] - log_of_sum;

        output[i] = nn_clamp(nn_round_shift(result, OUTPUT_SHIFT) + range.zero_point, range);
    }
}

void nn_log_softmax(const nn_log_softmax_t *layer, const int8_t *input, int8_t *output)
{
    for (int row = 0; row < layer->rows; row++, input += layer->length, output += layer->length)
        log_softmax_row(layer, input, output);
}
