/* SPDX-License-Identifier: MIT
 *
 * Add, by tables that are made ahead of time.
 */
#ifndef NN_ADD_H
#define NN_ADD_H

#include "nn.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Tables are indexed by the operands' bytes, as uint8_t. Either `pairs` or the other two are used.
 */
typedef struct {
    nn_add_t add;
    const int8_t (*pairs)[256];     /* the output for each first and second operand, or NULL */
    const int32_t (*operands)[256]; /* the first, then the second, on their common scale */
    const nn_requantiser_t *sum;
} nn_table_add_t;

void nn_table_add(const nn_table_add_t *layer, const int8_t *first, const int8_t *second,
                  int8_t *output);

#ifdef __cplusplus
}
#endif

#endif
