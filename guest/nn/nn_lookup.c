/* SPDX-License-Identifier: MIT
 *
 * A function of one byte, by its table.
 */
#include "nn_lookup.h"

void nn_lookup(const nn_lookup_t *lookup, const int8_t *input, int8_t *output)
{
    const int8_t *table = lookup->table;
    const int8_t *end = input + lookup->size;

    /* Taking a word apart and putting one together would cost more than the loads that it saves. */
#pragma GCC unroll 8
    while (input != end)
        *output++ = table[(uint8_t)*input++];
}
