/* SPDX-License-Identifier: MIT
 *
 * The matrix operators as plain loops on the CPU: the baseline, and the simplest definition.
 */
#include "nn_internal.h"

static uint32_t dot(const int8_t *inputs, const int8_t *weights, int count, int32_t zero_point)
{
    uint32_t sum = 0;

    for (int i = 0; i < count; i++)
        sum += (uint32_t)((inputs[i] - zero_point) * weights[i]);
    return sum;
}

/* One output, from `inputs` channels at each tap. The weights of the taps are `pitch` apart. */
NPU_INLINE int32_t sum_window(const nn_conv_t *conv, const int8_t *image, int y, int x,
                              const int8_t *weights, int inputs, int pitch)
{
    const nn_window_t *w = &conv->window;
    uint32_t sum = 0;

    for (int i = 0; i < w->y.window; i++) {
        for (int j = 0; j < w->x.window; j++, weights += pitch) {
            int row = nn_tap(&w->y, y, i);
            int column = nn_tap(&w->x, x, j);

            if (nn_inside(&w->y, row) && nn_inside(&w->x, column))
                sum += dot(image + (row * w->x.input + column) * w->channels, weights, inputs,
                           conv->input_zero_point);
        }
    }
    return (int32_t)sum;
}

NPU_INLINE void convolve(const nn_conv_t *conv, const int8_t *input, int8_t *output,
                         const bool depthwise)
{
    const nn_window_t *w = &conv->window;
    const int inputs = depthwise ? 1 : conv->group_inputs;
    const int outputs = conv->output_channels / (w->channels / inputs);
    const int filter_size = depthwise ? 1 : w->y.window * w->x.window * inputs;
    const int pitch = depthwise ? conv->output_channels : inputs;

    for (int batch = 0; batch < w->batches; batch++) {
        const int8_t *image = input + batch * w->y.input * w->x.input * w->channels;

        for (int y = 0; y < w->y.output; y++) {
            for (int x = 0; x < w->x.output; x++) {
                for (int c = 0; c < conv->output_channels; c++) {
                    int32_t sum = sum_window(conv, image + c / outputs * inputs, y, x,
                                             conv->weights + c * filter_size, inputs, pitch);

                    *output++ = nn_requantise(sum, conv->channels[c], conv->range);
                }
            }
        }
    }
}

void nn_conv_sw(const nn_conv_t *conv, const int8_t *input, int8_t *output)
{
    convolve(conv, input, output, false);
}

void nn_depthwise_conv_sw(const nn_conv_t *conv, const int8_t *input, int8_t *output)
{
    convolve(conv, input, output, true);
}

void nn_fully_connected_sw(const nn_fully_connected_t *layer, const int8_t *input, int8_t *output)
{
    for (int batch = 0; batch < layer->batches; batch++, input += layer->inputs) {
        for (int i = 0; i < layer->outputs; i++) {
            uint32_t sum = dot(input, layer->weights + i * layer->inputs, layer->inputs,
                               layer->input_zero_point);

            *output++ = nn_requantise((int32_t)sum, layer->channels[i], layer->range);
        }
    }
}

void nn_mean_sw(const nn_mean_t *mean, const int8_t *input, int8_t *output)
{
    for (int batch = 0; batch < mean->batches; batch++, input += mean->count * mean->channels) {
        for (int c = 0; c < mean->channels; c++) {
            int32_t sum = 0;

            for (int i = 0; i < mean->count; i++)
                sum += input[i * mean->channels + c];
            *output++ = nn_requantise(sum, mean->channel, mean->range);
        }
    }
}
