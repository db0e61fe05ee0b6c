/* SPDX-License-Identifier: MIT
 *
 * Division in fixed point, rounded as in TensorFlow Lite's reference kernels. Qn means n integer
 * bits and 31 - n fraction bits.
 */
#ifndef NN_RECIPROCAL_H
#define NN_RECIPROCAL_H

#include "nn_internal.h"

static inline int32_t nn_saturating_shift(int32_t x, int bits)
{
    if (x > INT32_MAX >> bits)
        return INT32_MAX;
    return x < INT32_MIN >> bits ? INT32_MIN : x * (1 << bits);
}

/* 1 / (1 + a) for a from 0 to 1, both Q0, by three Newton steps on a Q2 estimate. */
static inline int32_t nn_reciprocal(int32_t a)
{
    const int32_t forty_eight_seventeenths = 1515870810;
    const int32_t minus_thirty_two_seventeenths = -1010580540;
    int32_t half_divisor = a / 2 + (1 << 30);
    int32_t x = forty_eight_seventeenths + nn_multiply(half_divisor, minus_thirty_two_seventeenths);

    for (int i = 0; i < 3; i++)
        x += nn_saturating_shift(nn_multiply(x, (1 << 29) - nn_multiply(half_divisor, x)), 2);
    return nn_saturating_shift(x, 1);
}

#endif
