/* SPDX-License-Identifier: MIT
 *
 * Softmax in fixed point. The method and its constants are those of TensorFlow Lite's reference
 * kernel, as other methods round differently. Qn means n integer bits and 31 - n fraction bits.
 */
#include "nn_reciprocal.h"

enum {
    DIFFERENCE_FRACTION_BITS = 26, /* differences from the largest input are Q5 */
    SUM_INTEGER_BITS = 12,
    OUTPUT_BITS = 8,
};

/* e^a for a from -1/4 to 0, by four terms of the series around -1/8. Both are Q0. */
static int32_t exp_near_zero(int32_t a)
{
    const int32_t exp_of_minus_eighth = 1895147668;
    const int32_t third = 715827883;
    int32_t x = a + (1 << 28);
    int32_t x2 = nn_multiply(x, x);
    int32_t x3 = nn_multiply(x2, x);
    int32_t x4 = nn_multiply(x2, x2);
    int32_t higher_terms = nn_round_shift(nn_multiply(nn_round_shift(x4, 2) + x3, third) + x2, 1);

    return exp_of_minus_eighth + nn_multiply(exp_of_minus_eighth, x + higher_terms);
}

/* e^a as Q0, for a Q5 number a <= 0: the part within a quarter, times a factor for each other bit.
 */
static int32_t exp_of_negative(int32_t a)
{
    /* e^(-1/4), e^(-1/2), e^-1, ... e^-16 */
    static const int32_t factors[] = {1672461947, 1302514674, 790015084, 290630308,
                                      39332535,   720401,     242};
    const int32_t quarter = 1 << (DIFFERENCE_FRACTION_BITS - 2);

    if (a == 0)
        return INT32_MAX;
    int32_t near = (a & (quarter - 1)) - quarter;
    int32_t result = exp_near_zero(near * (1 << (31 - DIFFERENCE_FRACTION_BITS)));

    for (int32_t quarters = (near - a) / quarter, i = 0; quarters != 0; quarters >>= 1, i++) {
        if (quarters & 1)
            result = nn_multiply(result, factors[i]);
    }
    return result;
}

/* An input's weight depends only on how far it is below the largest, so each is worked out once. */
typedef struct {
    nn_scale_t scale;
    uint32_t known[256 / 32];
    int32_t weights[256];
} weights_t;

/* Zero for an input so far below the largest that the difference would not fit in Q5. */
NPU_INLINE int32_t weight_of(weights_t *all, unsigned below)
{
    if ((int)below > (31 << DIFFERENCE_FRACTION_BITS) >> all->scale.shift)
        return 0;
    if (!(all->known[below / 32] >> below % 32 & 1)) {
        all->known[below / 32] |= 1u << below % 32;
        all->weights[below] = exp_of_negative(nn_rescale(-(int)below, all->scale));
    }
    return all->weights[below];
}

static void softmax_row(const int8_t *input, int8_t *output, int length, weights_t *weights)
{
    const nn_range_t range = {INT8_MIN, INT8_MIN, INT8_MAX};
    int largest = INT8_MIN;
    uint32_t sum = 0;

    for (int i = 0; i < length; i++)
        largest = input[i] > largest ? input[i] : largest;
    for (int i = 0; i < length; i++)
        sum += (uint32_t)nn_round_shift(weight_of(weights, largest - input[i]), SUM_INTEGER_BITS);

    /* The sum is (1 + fraction) * 2^exponent. */
    int zeros = __builtin_clz(sum | 1);
    int32_t inverse = nn_reciprocal((int32_t)(sum << zeros & INT32_MAX));
    int shift = SUM_INTEGER_BITS - zeros + 31 - OUTPUT_BITS;

    for (int i = 0; i < length; i++) {
        const int32_t weight = weight_of(weights, largest - input[i]);
        /* The share is at most the weight, so a small weight needs no multiplication. */
        const bool small = shift > 31 || weight >> (shift - 1) == 0;
        const int32_t share = small ? 0 : nn_round_shift(nn_multiply(inverse, weight), shift);

        output[i] = nn_clamp(share + range.zero_point, range);
    }
}

void nn_softmax(const nn_softmax_t *softmax, const int8_t *input, int8_t *output)
{
    const int length = softmax->length;
    weights_t weights;

    weights.scale = softmax->scale;
    for (int i = 0; i < 256 / 32; i++)
        weights.known[i] = 0;
    for (int row = 0; row < softmax->rows; row++, input += length, output += length)
        softmax_row(input, output, length, &weights);
}
