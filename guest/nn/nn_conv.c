/* SPDX-License-Identifier: MIT
 *
 * Convolution as a matrix product. For one chunk of output pixels at a time, each pixel's window is
 * copied into a row of A. All groups share one table of tap addresses, built per chunk.
 */
#include "nn_internal.h"

typedef struct {
    const int8_t *image; /* of the current batch */
    int y;
    int x;
} position_t;

/* Lists the taps of the next `pixels` output pixels. Those in the padding point to `padding`. */
static void find_taps(const nn_window_t *window, position_t *at, int pixels, const int8_t *padding,
                      const int8_t **taps)
{
    const nn_axis_t y = window->y;
    const nn_axis_t x = window->x;
    const ptrdiff_t channels = window->channels;
    const ptrdiff_t row_bytes = x.input * channels;
    const ptrdiff_t tap_bytes = x.dilation * channels;

    for (; pixels > 0; pixels--) {
        int row = nn_tap(&y, at->y, 0);
        int left = nn_tap(&x, at->x, 0);
        ptrdiff_t corner = row * row_bytes + left * channels;

        for (int i = 0; i < y.window; i++, row += y.dilation, corner += y.dilation * row_bytes) {
            unsigned width = nn_inside(&y, row) ? x.input : 0;
            const int8_t **end = taps + x.window;
            ptrdiff_t offset = corner;

            for (unsigned column = left; taps != end; column += x.dilation, offset += tap_bytes)
                *taps++ = column < width ? at->image + offset : padding;
        }
        if (++at->x == x.output) {
            at->x = 0;
            if (++at->y == y.output) {
                at->y = 0;
                at->image += y.input * row_bytes;
            }
        }
    }
}

/* Copies words from byte offset `first` of each tap to consecutive addresses. */
NPU_INLINE void copy_words(npu_word_t *to, const int8_t **taps, int count, int first, int words)
{
    const int8_t **end = taps + count;

    if (words == 1) {
#pragma GCC unroll 8
        for (; taps != end; taps++)
            *to++ = *(const npu_word_t *)(*taps + first);
        return;
    }
    for (; taps != end; taps++) {
        const npu_word_t *from = (const npu_word_t *)(*taps + first);
        const npu_word_t *last = from + words;

        for (; last - from >= 4; from += 4, to += 4) {
#pragma GCC unroll 4
            for (int i = 0; i < 4; i++)
                to[i] = from[i];
        }
        while (from != last)
            *to++ = *from++;
    }
}

/* Fills A with one group's inputs. Unfilled elements are multiplied by zeros in B.
 */
static void copy_windows(const nn_conv_t *conv, const npu_gemm_t *gemm, const int8_t **taps,
                         int first, bool aligned)
{
    const int per_pixel = conv->window.y.window * conv->window.x.window;
    const int pitch = conv->group_inputs;
    const int inputs = npu_min(pitch, conv->window.channels - first);
    int8_t *row = (int8_t *)gemm->a;

    if (aligned && inputs == pitch) {
        copy_words((npu_word_t *)row, taps, gemm->m * per_pixel, first, inputs / 4);
        return;
    }
    for (int pixel = 0; pixel < gemm->m; pixel++, row += gemm->lda) {
        for (int8_t *to = row, *end = row + per_pixel * pitch; to != end; to += pitch) {
            const int8_t *from = *taps++ + first;

            for (int i = 0; i < inputs; i++)
                to[i] = from[i];
        }
    }
}

/* True if the image can be used as A without copying. */
static bool is_pointwise(const nn_conv_t *conv)
{
    const nn_window_t *w = &conv->window;

    return w->y.window == 1 && w->x.window == 1 && w->y.stride == 1 && w->x.stride == 1 &&
           conv->group_inputs == w->channels;
}

npu_gemm_status_t nn_slide(const nn_conv_t *conv, bool shared_weights, const int8_t *input,
                           int8_t *output, void *scratch, nn_finish_fn *finish, const void *layer)
{
    const nn_window_t *window = &conv->window;
    const int tap_count = window->y.window * window->x.window;
    const int pixels = window->batches * window->y.output * window->x.output;
    const int depth = NN_PADDED(tap_count * conv->group_inputs);
    const bool aligned = npu_rows_aligned(input, window->channels | conv->group_inputs);

    const int8_t **taps = scratch;
    int32_t *sums = (int32_t *)(taps + window->chunk * tap_count);
    int8_t *padding = (int8_t *)(sums + window->chunk * conv->group_outputs);
    int8_t *windows = padding + NN_PADDED(window->channels);
    npu_gemm_t gemm = {.n = conv->group_outputs,
                       .k = depth,
                       .a = windows,
                       .lda = depth,
                       .c = sums,
                       .ldc = conv->group_outputs,
                       .flags = NPU_GEMM_B_PACKED,
                       .scratch = windows + window->chunk * depth,
                       .scratch_size = 32 * depth};
    const size_t group_bytes = shared_weights ? 0 : npu_gemm_packed_b_size(gemm.n, gemm.k);
    position_t at = {input, 0, 0};

    for (int i = 0; i < window->channels; i++)
        padding[i] = (int8_t)conv->input_zero_point;
    for (int pixel = 0; pixel < pixels; pixel += window->chunk) {
        nn_sums_t done = {pixel, npu_min(window->chunk, pixels - pixel), 0, gemm.n, sums};

        gemm.m = done.pixels;
        gemm.b = conv->weights;
        if (is_pointwise(conv)) {
            gemm.a = input + pixel * window->channels;
            gemm.k = gemm.lda = window->channels;
        } else {
            find_taps(window, &at, gemm.m, padding, taps);
        }
        for (int first = 0; first < window->channels; first += conv->group_inputs) {
            if (!is_pointwise(conv))
                copy_windows(conv, &gemm, taps, first, aligned);
            npu_gemm_status_t status = npu_gemm(&gemm);
            if (status != NPU_GEMM_OK)
                return status;
            finish(layer, &done, output);
            done.first_channel += gemm.n;
            gemm.b += group_bytes;
        }
    }
    return NPU_GEMM_OK;
}

static void requantise(const void *layer, const nn_sums_t *done, int8_t *output)
{
    const nn_conv_t *conv = layer;
    int channels = npu_min(done->channels, conv->output_channels - done->first_channel);

    output += done->first_pixel * conv->output_channels + done->first_channel;
    for (int i = 0; i < channels; i++)
        nn_requantise_channel(done->sums + i, done->channels, output + i, conv->output_channels,
                              done->pixels, &conv->channels[done->first_channel + i], &conv->range);
}

npu_gemm_status_t nn_conv(const nn_conv_t *conv, const int8_t *input, int8_t *output, void *scratch)
{
    return nn_slide(conv, false, input, output, scratch, requantise, conv);
}
