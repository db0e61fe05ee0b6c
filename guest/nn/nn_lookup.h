/* SPDX-License-Identifier: MIT
 *
 * Any function of one byte, such as tanh or a change of scale, by a table of its 256 results.
 */
#ifndef NN_LOOKUP_H
#define NN_LOOKUP_H

#include "nn.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    int size;            /* of the input and of the output */
    const int8_t *table; /* indexed by an input's byte, as uint8_t */
} nn_lookup_t;

/* It only moves bytes, so either tensor may hold uint8_t. The output may be the input. */
void nn_lookup(const nn_lookup_t *lookup, const int8_t *input, int8_t *output);

#ifdef __cplusplus
}
#endif

#endif
