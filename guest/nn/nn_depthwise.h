/* SPDX-License-Identifier: MIT
 *
 * Depthwise convolution, with L0A written straight from the image.
 */
#ifndef NN_DEPTHWISE_H
#define NN_DEPTHWISE_H

#include "nn.h"
#include "nn_requantiser.h"

#ifdef __cplusplus
extern "C" {
#endif

/* How many outputs and taps along one axis share one patch of the image in L0A. Any values from 1
 * up give the same result; they are reduced if the patch would not fit. */
typedef struct {
    int outputs;
    int taps;
} nn_block_t;

/* Output channel c comes from input channel c / multiplier. `weights` is word-aligned, and holds
 * groups x window height x window width x 4, where a group is four output channels. The weights
 * that fill up the last group are ignored, and so is window.chunk. */
typedef struct {
    nn_window_t window;
    int multiplier;
    int32_t input_zero_point;
    nn_block_t block_y;
    nn_block_t block_x;
    const int8_t *weights;
    const nn_requantiser_t *channels;
} nn_depthwise_t;

#define NN_DEPTHWISE_SCRATCH(window_height, window_width)                                          \
    (6 * sizeof(int) * ((window_height) + (window_width)))

npu_gemm_status_t nn_depthwise(const nn_depthwise_t *layer, const int8_t *input, int8_t *output,
                               void *scratch);

#ifdef __cplusplus
}
#endif

#endif
