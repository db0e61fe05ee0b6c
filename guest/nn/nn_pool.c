/* SPDX-License-Identifier: MIT
 *
 * Pooling and the mean. A sum is a product with ones, so averages use the NPU too.
 */
#include "nn_mean.h"
#include "nn_output.h"

/* The part of a window that is inside the image. */
typedef struct {
    int first;
    int end;
} span_t;

/* `first` is the index of the window's first tap, which may be in the padding. */
NPU_INLINE span_t span_from(const nn_axis_t *axis, int first)
{
    return (span_t){first < 0 ? 0 : first, npu_min(first + axis->window, axis->input)};
}

/* The quotient is at most 128, so without a divider eight subtractions find it. */
NPU_INLINE int32_t small_quotient(int32_t dividend, int divisor)
{
    int32_t quotient = 0;

    if (NN_MULTIPLIER)
        return dividend / divisor;
#pragma GCC unroll 8
    for (int bit = 7; bit >= 0; bit--) {
        if (dividend >> bit >= divisor) {
            dividend -= divisor << bit;
            quotient += 1 << bit;
        }
    }
    return quotient;
}

NPU_INLINE int8_t average(int32_t sum, int count, nn_range_t range)
{
    return nn_clamp(sum > 0 ? small_quotient(count / 2 + sum, count)
                            : -small_quotient(count / 2 - sum, count),
                    range);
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

npu_gemm_status_t nn_column_mean(const nn_column_mean_t *mean, const int8_t *input, int8_t *output,
                                 void *scratch)
{
    const int size = mean->count * mean->channels;

    for (int batch = 0; batch < mean->batches; batch++, input += size, output += mean->channels) {
        npu_gemm_status_t status = sum_columns(input, mean->count, mean->channels, scratch);

        if (status != NPU_GEMM_OK)
            return status;
        nn_store_sums(mean->sum, scratch, mean->channels, output, 1);
    }
    return NPU_GEMM_OK;
}

static bool covers_all(const nn_axis_t *axis)
{
    return axis->output == 1 && span_from(axis, -axis->padding).end == axis->input;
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
    const nn_pool_t pool = *(const nn_pool_t *)layer; /* a copy, which the stores cannot change */
    const nn_window_t *w = &pool.window;
    const int channels = npu_min(done->channels, w->channels - done->first_channel);
    const int pitch = done->channels;
    const int32_t *sums = done->sums;
    ptrdiff_t at = done->first_pixel * w->channels + done->first_channel;
    int row = done->first_pixel / w->x.output % w->y.output;
    int column = done->first_pixel % w->x.output;

    for (int pixels = done->pixels; pixels > 0;
         column = 0, row = row + 1 < w->y.output ? row + 1 : 0) {
        const span_t y = span_from(&w->y, nn_tap(&w->y, row, 0));
        const int whole = (y.end - y.first) * w->x.window;

        for (int left = nn_tap(&w->x, column, 0); column < w->x.output && pixels > 0;
             column++, pixels--, left += w->x.stride, sums += pitch, at += w->channels) {
            const span_t x = span_from(&w->x, left);
            const int width = x.end - x.first;
            const int count = width == w->x.window ? whole : (y.end - y.first) * width;

            for (int c = 0; c < channels; c++)
                output[at + c] = average(sums[c], count, pool.range);
        }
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

/* The largest or the sum of one channel of a window, whose size is given in bytes. */
NPU_INLINE int32_t reduce(const int8_t *line, int height, int row_bytes, int width, int channels,
                          const bool largest)
{
    const int8_t *bottom = line + height;
    int32_t result = largest ? INT8_MIN : 0;

    do {
        const int8_t *at = line, *end = line + width;

        do {
            result = !largest ? result + *at : *at > result ? *at : result;
            at += channels;
        } while (at != end);
        line += row_bytes;
    } while (line != bottom);
    return result;
}

/* Maximum or average pooling on the CPU. */
NPU_INLINE void pool_plainly(const nn_pool_t *pool, const int8_t *input, int8_t *output,
                             const bool largest)
{
    const nn_window_t w = pool->window;
    const nn_range_t range = pool->range;
    const int row_bytes = w.x.input * w.channels;

    for (int row = 0; row < w.batches * w.y.output; row++) {
        const span_t y = span_from(&w.y, nn_tap(&w.y, row % w.y.output, 0));
        const int8_t *top = input + (row / w.y.output * w.y.input + y.first) * row_bytes;
        const int height = (y.end - y.first) * row_bytes;

        for (int column = 0, left = -w.x.padding; column < w.x.output;
             column++, left += w.x.stride) {
            const span_t x = span_from(&w.x, left);
            const int8_t *corner = top + x.first * w.channels;
            const int width = (x.end - x.first) * w.channels;
            const int count = (y.end - y.first) * (x.end - x.first);
            const bool empty = height <= 0 || width <= 0; /* all in the padding */

            for (const int8_t *end = output + w.channels; output != end; corner++) {
                int32_t result =
                    empty ? INT8_MIN
                          : reduce(corner, height, row_bytes, width, w.channels, largest);

                *output++ = largest ? nn_clamp(result, range) : average(result, count, range);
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
