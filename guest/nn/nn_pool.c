/* SPDX-License-Identifier: MIT
 *
 * Pooling and the mean. A sum is a product with ones, so averages use the NPU too.
 */
#include "nn_internal.h"

/* The part of a window that is inside the image. */
typedef struct {
    int first;
    int end;
} span_t;

NPU_INLINE span_t span_of(const nn_axis_t *axis, int output)
{
    int first = nn_tap(axis, output, 0);

    return (span_t){first < 0 ? 0 : first, npu_min(first + axis->window, axis->input)};
}

NPU_INLINE int8_t average(int32_t sum, int count, nn_range_t range)
{
    return nn_clamp((sum > 0 ? sum + count / 2 : sum - count / 2) / count, range);
}

/* Leaves the sum of each column of a count x channels matrix at the start of the scratch memory. */
static npu_gemm_status_t sum_columns(const int8_t *matrix, int count, int channels, void *scratch)
{
    int32_t *sums = scratch;
    npu_word_t *ones = (npu_word_t *)(sums + channels);
    npu_gemm_t gemm = {.m = 1,
                       .n = channels,
                       .k = count,
                       .a = (const int8_t *)ones,
                       .b = matrix,
                       .ldb = channels,
                       .c = sums,
                       .ldc = channels};

    for (int i = 0; i < npu_words(count); i++)
        ones[i] = 0x01010101;
    return npu_gemm(&gemm);
}

npu_gemm_status_t nn_mean(const nn_mean_t *mean, const int8_t *input, int8_t *output, void *scratch)
{
    for (int batch = 0; batch < mean->batches; batch++) {
        npu_gemm_status_t status = sum_columns(input, mean->count, mean->channels, scratch);

        if (status != NPU_GEMM_OK)
            return status;
        nn_requantise_channel(scratch, 1, output, 1, mean->channels, &mean->channel, &mean->range);
        input += mean->count * mean->channels;
        output += mean->channels;
    }
    return NPU_GEMM_OK;
}

static bool covers_all(const nn_axis_t *axis)
{
    return axis->output == 1 && span_of(axis, 0).end == axis->input;
}

static npu_gemm_status_t average_everything(const nn_pool_t *pool, const int8_t *input,
                                            int8_t *output, void *scratch)
{
    const nn_window_t *w = &pool->window;
    const int count = w->y.input * w->x.input;

    for (int batch = 0; batch < w->batches; batch++, input += count * w->channels) {
        npu_gemm_status_t status = sum_columns(input, count, w->channels, scratch);

        if (status != NPU_GEMM_OK)
            return status;
        for (int i = 0; i < w->channels; i++)
            *output++ = average(((const int32_t *)scratch)[i], count, pool->range);
    }
    return NPU_GEMM_OK;
}

static void divide(const void *layer, const nn_sums_t *done, int8_t *output)
{
    const nn_pool_t *pool = layer;
    const nn_window_t *w = &pool->window;
    const int channels = npu_min(done->channels, w->channels - done->first_channel);

    for (int i = 0, pixel = done->first_pixel; i < done->pixels; i++, pixel++) {
        span_t y = span_of(&w->y, pixel / w->x.output % w->y.output);
        span_t x = span_of(&w->x, pixel % w->x.output);
        int count = (y.end - y.first) * (x.end - x.first);
        int8_t *to = output + pixel * w->channels + done->first_channel;

        for (int c = 0; c < channels; c++)
            to[c] = average(done->sums[i * done->channels + c], count, pool->range);
    }
}

npu_gemm_status_t nn_average_pool(const nn_pool_t *pool, const int8_t *input, int8_t *output,
                                  void *scratch)
{
    if (covers_all(&pool->window.y) && covers_all(&pool->window.x))
        return average_everything(pool, input, output, scratch);

    /* A depthwise convolution whose weights are all one, and whose padding adds nothing. */
    const int rows = 4 * pool->window.y.window * pool->window.x.window;
    npu_word_t *weights = scratch;
    nn_conv_t sum = {
        .window = pool->window, .group_inputs = 4, .group_outputs = 4, .weights = scratch};

    for (int row = 0; row < rows; row++)
        weights[row] = 1u << 8 * (row % 4);
    return nn_slide(&sum, true, input, output, weights + rows, divide, pool);
}

/* Maximum or average pooling on the CPU. */
NPU_INLINE void pool_plainly(const nn_pool_t *pool, const int8_t *input, int8_t *output,
                             const bool largest)
{
    const nn_window_t w = pool->window;

    for (int row = 0; row < w.batches * w.y.output; row++) {
        const int8_t *image = input + row / w.y.output * w.y.input * w.x.input * w.channels;
        span_t y = span_of(&w.y, row % w.y.output);

        for (int column = 0; column < w.x.output; column++) {
            span_t x = span_of(&w.x, column);

            for (int c = 0; c < w.channels; c++) {
                int32_t result = largest ? INT8_MIN : 0;

                for (int i = y.first; i < y.end; i++) {
                    for (int j = x.first; j < x.end; j++) {
                        int value = image[(i * w.x.input + j) * w.channels + c];

                        result = !largest ? result + value : value > result ? value : result;
                    }
                }
                *output++ =
                    largest ? nn_clamp(result, pool->range)
                            : average(result, (y.end - y.first) * (x.end - x.first), pool->range);
            }
        }
    }
}

void nn_average_pool_sw(const nn_pool_t *pool, const int8_t *input, int8_t *output)
{
    pool_plainly(pool, input, output, false);
}

void nn_max_pool(const nn_pool_t *pool, const int8_t *input, int8_t *output)
{
    pool_plainly(pool, input, output, true);
}
