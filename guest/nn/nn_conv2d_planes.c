/* SPDX-License-Identifier: MIT
 *
 * Copying a chunk's input to the planes that nn_conv2d.h describes.
 */
#include "nn_conv2d_internal.h"

/* Of some evenly spaced positions along an axis, those that are not in the padding. */
typedef struct {
    int before; /* the number of positions before them */
    int count;
    int first; /* the input index of the first */
} span_t;

/* What one run takes from one column of the window. It is the same for every channel. */
typedef struct {
    int before; /* words of padding before the first row */
    int rows;
    int row_bytes; /* in the plane, without padding */
    int between;   /* words of padding between rows */
    int after;
    ptrdiff_t pixel_step; /* in the image */
    ptrdiff_t row_step;
    ptrdiff_t plane_bytes;
    uint32_t padding;
    int images;
    ptrdiff_t image_step;
    bool is_narrow; /* so the inner loop should go along channels, not along pixels */
} strip_t;

static span_t find_span(const nn_axis_t *axis, int first, int count)
{
    span_t span = {0, count, first};
    int last = first + axis->stride * (count - 1);

    for (; span.count > 0 && span.first < 0; span.count--, span.first += axis->stride)
        span.before++;
    for (; span.count > 0 && last >= axis->input; last -= axis->stride)
        span.count--;
    return span;
}

/* Below, `channels` is either a multiple of 4, and each word goes to its own plane, or a constant
 * less than 4, and the bytes go to one plane. */

NPU_INLINE int8_t *pad(const strip_t *strip, int8_t *to, int words, const int channels)
{
    for (; words > 0; words--, to += 4) {
        int8_t *plane = to;

#pragma GCC unroll 4
        for (int i = 0; i < channels / 4; i++, plane += strip->plane_bytes)
            *(npu_word_t *)plane = strip->padding;
#pragma GCC unroll 4
        for (int i = 0; i < channels % 4; i++)
            to[i] = (int8_t)strip->padding;
    }
    return to;
}

NPU_INLINE void copy_pixels(const strip_t *strip, int8_t *to, const int8_t **from, const int pixels,
                            const int channels)
{
#pragma GCC unroll 4
    for (int pixel = 0; pixel < pixels; pixel++, *from += strip->pixel_step) {
        int8_t *plane = to;

#pragma GCC unroll 4
        for (int i = 0; i < channels / 4; i++, plane += strip->plane_bytes)
            ((npu_word_t *)plane)[pixel] = ((const npu_word_t *)*from)[i];
#pragma GCC unroll 4
        for (int i = 0; i < channels % 4; i++)
            to[4 * pixel + i] = (*from)[i];
    }
}

NPU_INLINE void copy_strip(const strip_t strip, int8_t *to, const int8_t *image, const int channels,
                           const bool in_fours)
{
    for (int images = strip.images; images > 0; images--, image += strip.image_step) {
        const int8_t *row = image;

        to = pad(&strip, to, strip.before, channels);
        for (int rows = strip.rows; rows > 0; rows--, row += strip.row_step) {
            const int8_t *from = row;
            const int8_t *end_of_fours = to + (in_fours ? strip.row_bytes & ~15 : 0);
            const int8_t *end = to + strip.row_bytes;

            for (; to != end_of_fours; to += 16)
                copy_pixels(&strip, to, &from, 4, channels);
            for (; to != end; to += 4)
                copy_pixels(&strip, to, &from, 1, channels);
            to = pad(&strip, to, rows > 1 ? strip.between : strip.after, channels);
        }
    }
}

/* Each is a function of its own, so that it saves only the registers that it needs. */
#define DEFINE_COPY(channels)                                                                      \
    __attribute__((noinline)) static int copy_##channels(const strip_t *strip, int8_t *to,         \
                                                         const int8_t *from)                       \
    {                                                                                              \
        copy_strip(*strip, to, from, channels, true);                                              \
        return channels;                                                                           \
    }

DEFINE_COPY(1)
DEFINE_COPY(2)
DEFINE_COPY(3)
DEFINE_COPY(4)
DEFINE_COPY(8)
DEFINE_COPY(16)

/* Copies as many of `count` channels as one loop can, and returns how many. `to` is a byte of a
 * word in a plane. */
static int copy_channels(const strip_t *strip, int8_t *to, const int8_t *from, int count)
{
    const bool whole_words =
        count >= 4 && npu_rows_aligned(to, 0) &&
        npu_rows_aligned(from, strip->pixel_step | strip->row_step | strip->image_step);
    const int bytes = npu_min(count, 4 - (int)((uintptr_t)to & 3));

    if (!whole_words)
        return (bytes == 3 ? copy_3 : bytes == 1 ? copy_1 : copy_2)(strip, to, from);
    if (count < 32 || !strip->is_narrow)
        return (count >= 16 ? copy_16 : count >= 8 ? copy_8 : copy_4)(strip, to, from);
    copy_strip(*strip, to, from, count & ~3, false);
    return count & ~3;
}

static void fill_run(const nn_conv2d_t *conv, const nn_chunk_t *chunk, const nn_run_t *run,
                     const int8_t *image, int8_t *plane)
{
    const int rows = chunk->rows + run->extra_rows;
    const span_t y = find_span(&conv->y, chunk->top + run->first_row, rows);
    const int above = y.before * chunk->columns;
    const int below = (rows - y.before - y.count) * chunk->columns;
    const ptrdiff_t image_row = (ptrdiff_t)conv->input_channels * conv->x.input;
    const int8_t *first_row = y.count > 0 ? image + image_row * y.first : image;
    strip_t strip = {.rows = y.count,
                     .pixel_step = (ptrdiff_t)conv->input_channels * conv->x.stride,
                     .row_step = image_row * conv->y.stride,
                     .plane_bytes = conv->plane_bytes,
                     .padding = (uint8_t)conv->input_zero_point * 0x01010101u,
                     .images = chunk->images,
                     .image_step = chunk->image_bytes,
                     .is_narrow = chunk->columns < 4 || chunk->pixels < 16};
    int left = chunk->left;
    int byte = 0;

    for (int tap = 0; tap < conv->x.window; tap++, left += conv->x.dilation) {
        const span_t x = find_span(&conv->x, left, chunk->columns);
        const int8_t *from = first_row + (x.count > 0 ? conv->input_channels * x.first : 0);

        strip.row_bytes = 4 * x.count;
        strip.between = chunk->columns - x.count;
        strip.before = above + (y.count > 0 ? x.before : below);
        strip.after = strip.between - x.before + below;
        for (int channel = 0; channel < conv->group_inputs;) {
            int copied =
                copy_channels(&strip, plane + byte, from + channel, conv->group_inputs - channel);

            channel += copied;
            for (byte += copied; byte >= 4; byte -= 4)
                plane += conv->plane_bytes;
        }
    }
}

void nn_fill_planes(const nn_conv2d_t *conv, const nn_chunk_t *chunk, const int8_t *image,
                    int8_t *planes)
{
    for (const nn_run_t *run = conv->runs; run != conv->runs + conv->run_count; run++)
        fill_run(conv, chunk, run, image, planes + run->offset);
}
