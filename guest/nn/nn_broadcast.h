/* SPDX-License-Identifier: MIT
 *
 * The loops of the operators that have two operands. All of them take the shape and the strides
 * from an nn_add_t.
 */
#ifndef NN_BROADCAST_H
#define NN_BROADCAST_H

#include "nn_internal.h"

#define NN_LAST (NN_ADD_AXES - 1)

/* Computes one run along the last axis. */
typedef void nn_run_fn(const nn_add_t *operands, const void *tables, const uint8_t *a,
                       const uint8_t *b, int8_t *output);

static inline void nn_each_run(const nn_add_t *operands, nn_run_fn *run, const void *tables,
                               const int8_t *first, const int8_t *second, int8_t *output)
{
    const int *shape = operands->shape, *a_step = operands->first.strides,
              *b_step = operands->second.strides;

    for (int i = 0, a0 = 0, b0 = 0; i < shape[0]; i++, a0 += a_step[0], b0 += b_step[0]) {
        for (int j = 0, a1 = a0, b1 = b0; j < shape[1]; j++, a1 += a_step[1], b1 += b_step[1]) {
            for (int k = 0, a = a1, b = b1; k < shape[2]; k++, a += a_step[2], b += b_step[2]) {
                run(operands, tables, (const uint8_t *)first + a, (const uint8_t *)second + b,
                    output);
                output += shape[NN_LAST];
            }
        }
    }
}

/* `table` has the output for each pair of bytes. */
static inline void nn_run_by_pairs(const nn_add_t *operands, const void *table, const uint8_t *a,
                                   const uint8_t *b, int8_t *output)
{
    const int8_t(*pairs)[256] = table;
    const int a_step = operands->first.strides[NN_LAST], b_step = operands->second.strides[NN_LAST];
    const int8_t *end = output + operands->shape[NN_LAST];

    if (a_step == 1 && b_step == 1) {
        for (const int8_t *stop = end - (end - output) % 8; output != stop;
             a += 8, b += 8, output += 8) {
#pragma GCC unroll 8
            for (int i = 0; i < 8; i++)
                output[i] = pairs[a[i]][b[i]];
        }
    }
    for (; output != end; a += a_step, b += b_step)
        *output++ = pairs[*a][*b];
}

#endif
