/* SPDX-License-Identifier: MIT
 *
 * A transposed convolution, as ordinary convolutions that multiply no inserted zeros.
 *
 * Output pixels that are a whole number of strides apart use the same taps of the window. So they
 * are an ordinary convolution with those taps, whose pixels are then copied to their places.
 */
#ifndef NN_TRANSPOSE_CONV_H
#define NN_TRANSPOSE_CONV_H

#include "nn_conv2d.h"
#include "nn_copy.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One of those convolutions. Several calls may be needed to write the whole output. */
typedef struct {
    nn_conv2d_t conv;
    int size; /* of the convolution's result */
    nn_copy_t copy;
} nn_transpose_conv_t;

#define NN_TRANSPOSE_CONV_SCRATCH(size, for_conv) (NN_PADDED(size) + (for_conv))

npu_gemm_status_t nn_transpose_conv(const nn_transpose_conv_t *part, const int8_t *input,
                                    int8_t *output, void *scratch);

#ifdef __cplusplus
}
#endif

#endif
