/* SPDX-License-Identifier: MIT
 *
 * Add and reshape, which have no matrix work for the NPU.
 */
#include "nn_internal.h"

NPU_INLINE int32_t on_common_scale(int value, const nn_addend_t *addend)
{
    return nn_rescale((value - addend->zero_point) * (1 << NN_ADD_SHIFT), addend->scale);
}

/* Returns the middle of the table, so that it is indexed by the signed value. */
static const int32_t *make_table(int32_t table[256], const nn_addend_t *addend)
{
    for (int value = INT8_MIN; value <= INT8_MAX; value++)
        table[value - INT8_MIN] = on_common_scale(value, addend);
    return table - INT8_MIN;
}

/* Where the n-th run along the last axis begins. */
static int run_offset(const nn_add_t *add, const nn_addend_t *addend, int n)
{
    int offset = 0;

    for (int axis = NN_ADD_AXES - 2; axis >= 0; n /= add->shape[axis--])
        offset += n % add->shape[axis] * addend->strides[axis];
    return offset;
}

void nn_add(const nn_add_t *add, const int8_t *first, const int8_t *second, int8_t *output,
            void *scratch_or_null)
{
    const nn_add_t own = *add; /* a copy, which the stores to `output` cannot change */
    const nn_channel_t channel = {0, own.scale};
    const int last = NN_ADD_AXES - 1;
    int32_t *tables = scratch_or_null;
    const int32_t *first_table = tables ? make_table(tables, &add->first) : NULL;
    const int32_t *second_table = tables ? make_table(tables + 256, &add->second) : NULL;

    for (int n = 0; n < own.shape[0] * own.shape[1] * own.shape[2]; n++) {
        const int8_t *a = first + run_offset(add, &add->first, n);
        const int8_t *b = second + run_offset(add, &add->second, n);

        for (int i = 0; i < own.shape[last]; i++) {
            int32_t sum = tables
                              ? first_table[*a] + second_table[*b]
                              : on_common_scale(*a, &own.first) + on_common_scale(*b, &own.second);

            *output++ = nn_requantise(sum, channel, own.range);
            a += own.first.strides[last];
            b += own.second.strides[last];
        }
    }
}

void nn_reshape(size_t size, const int8_t *input, int8_t *output)
{
    for (size_t i = 0; input != output && i < size; i++)
        output[i] = input[i];
}
