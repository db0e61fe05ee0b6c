/* SPDX-License-Identifier: MIT
 *
 * Reshape, which at most copies.
 */
#include "nn_internal.h"

/* Variables are copied on every run, so it moves words where it can. */
static void copy(size_t size, const int8_t *input, int8_t *output)
{
    const int8_t *end = input + size;

    if (((uintptr_t)input | (uintptr_t)output) % 4 == 0) {
#pragma GCC unroll 4
        for (size_t words = size / 4; words; words--, input += 4, output += 4)
            *(npu_word_t *)output = *(const npu_word_t *)input;
    }
    while (input != end)
        *output++ = *input++;
}

void nn_reshape(size_t size, const int8_t *input, int8_t *output)
{
    if (input != output)
        copy(size, input, output);
}
