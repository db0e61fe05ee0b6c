/* SPDX-License-Identifier: MIT
 *
 * Multiplication, the greatest and the least of elements, and log-softmax. All run on the CPU.
 * Subtraction is nn_table_add(), with the second operand's table negated.
 */
#ifndef NN_ARITHMETIC_H
#define NN_ARITHMETIC_H

#include "nn.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The product of the operands, each less its zero point. `operands` gives only the shape, the
 * strides and the zero points. */
typedef struct {
    nn_add_t operands;
    const int8_t (*pairs)[256]; /* as in nn_table_add_t, or NULL */
    const nn_requantiser_t *product;
} nn_mul_t;

void nn_mul(const nn_mul_t *layer, const int8_t *first, const int8_t *second, int8_t *output);

/* These use only the shape and the strides. */
void nn_maximum(const nn_add_t *operands, const int8_t *first, const int8_t *second,
                int8_t *output);
void nn_minimum(const nn_add_t *operands, const int8_t *first, const int8_t *second,
                int8_t *output);

/* Over the middle axis of batches x count x channels. */
typedef struct {
    int batches;
    int count;
    int channels;
} nn_reduce_t;

void nn_reduce_max(const nn_reduce_t *reduce, const int8_t *input, int8_t *output);
void nn_reduce_min(const nn_reduce_t *reduce, const int8_t *input, int8_t *output);

/* Along each row, of at most 4095 elements. The output has a scale of 1/16 and a zero point of 127.
 * Both tables have 256 entries, indexed by how far an input is below the largest of its row. */
typedef struct {
    int rows;
    int length;
    const int32_t *differences; /* the real difference, from -17 to 0, with 26 fraction bits */
    const int32_t *weights;     /* e to that power, with 19 fraction bits */
} nn_log_softmax_t;

void nn_log_softmax(const nn_log_softmax_t *layer, const int8_t *input, int8_t *output);

#ifdef __cplusplus
}
#endif

#endif
