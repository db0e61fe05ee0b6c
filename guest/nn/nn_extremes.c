/* SPDX-License-Identifier: MIT
 *
 * The greater or the lesser of two operands, and the greatest or the least along an axis.
 */
#include "nn_arithmetic.h"
#include "nn_broadcast.h"

NPU_INLINE int extreme(int a, int b, const bool greatest)
{
    return (greatest ? b > a : b < a) ? b : a;
}

NPU_INLINE void compare(const nn_add_t *operands, const uint8_t *a, const uint8_t *b,
                        int8_t *output, const bool greatest)
{
    const int a_step = operands->first.strides[NN_LAST], b_step = operands->second.strides[NN_LAST];

    for (const int8_t *end = output + operands->shape[NN_LAST]; output != end;
         a += a_step, b += b_step)
        *output++ = (int8_t)extreme((int8_t)*a, (int8_t)*b, greatest);
}

static void run_maximum(const nn_add_t *operands, const void *tables, const uint8_t *a,
                        const uint8_t *b, int8_t *output)
{
    (void)tables;
    compare(operands, a, b, output, true);
}

void nn_maximum(const nn_add_t *operands, const int8_t *first, const int8_t *second, int8_t *output)
{
    nn_each_run(operands, run_maximum, NULL, first, second, output);
}

static void run_minimum(const nn_add_t *operands, const void *tables, const uint8_t *a,
                        const uint8_t *b, int8_t *output)
{
    (void)tables;
    compare(operands, a, b, output, false);
}

void nn_minimum(const nn_add_t *operands, const int8_t *first, const int8_t *second, int8_t *output)
{
    nn_each_run(operands, run_minimum, NULL, first, second, output);
}

NPU_INLINE void reduce_by(const nn_reduce_t *reduce, const int8_t *input, int8_t *output,
                          const bool greatest)
{
    const int channels = reduce->channels, size = reduce->count * channels;

    for (int batch = reduce->batches; batch > 0; batch--, input += size) {
        for (const int8_t *column = input; column != input + channels; column++) {
            int best = *column;

            for (int i = channels; i < size; i += channels)
                best = extreme(best, column[i], greatest);
            *output++ = (int8_t)best;
        }
    }
}

void nn_reduce_max(const nn_reduce_t *reduce, const int8_t *input, int8_t *output)
{
    reduce_by(reduce, input, output, true);
}

void nn_reduce_min(const nn_reduce_t *reduce, const int8_t *input, int8_t *output)
{
    reduce_by(reduce, input, output, false);
}
