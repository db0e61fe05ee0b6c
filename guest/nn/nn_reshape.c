/* SPDX-License-Identifier: MIT
 *
 * Reshape, which at most copies.
 */
#include "nn.h"

void nn_reshape(size_t size, const int8_t *input, int8_t *output)
{
    for (size_t i = 0; input != output && i < size; i++)
        output[i] = input[i];
}
