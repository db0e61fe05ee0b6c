/* SPDX-License-Identifier: MIT
 *
 * Lays out a patch of an image, and writes it to L0A.
 */
#include "nn_patch.h"

#define WIDEST_STRIP 8

static int greatest_common_divisor(int a, int b)
{
    return b == 0 ? a : greatest_common_divisor(b, a % b);
}

nn_image_axis_t nn_image_axis(const nn_axis_t *axis, int bytes)
{
    /* With one output any stride will do, and this one gives a single phase. */
    const int stride = axis->output == 1 ? axis->dilation : axis->stride;
    const int common = greatest_common_divisor(stride, axis->dilation);

    return (nn_image_axis_t){axis->input * bytes, -axis->padding * bytes, stride * bytes, axis->dilation * bytes,
                             stride / common, axis->dilation / common};
}

/* Taps that start further apart than there are outputs share no pixel, so each is its own phase. */
static int phases_of(const nn_image_axis_t *image, nn_block_t block)
{
    return image->shift > block.outputs ? block.taps : npu_min(image->phases, block.taps);
}

int nn_patch_slots(const nn_image_axis_t *image, nn_block_t block)
{
    const int phases = phases_of(image, block);

    return phases * block.outputs + (block.taps - phases) * image->shift;
}

/* Neighbouring slots are `pitch` rows of L0A apart. */
NPU_INLINE void place_axis(nn_patch_axis_t *axis, const nn_image_axis_t *image, int start, int pitch)
{
    const nn_block_t block = axis->block;
    const int phases = phases_of(image, block);
    const int shift_rows = image->shift * pitch;
    const int stride = image->stride;
    int row = 0;

    axis->padded = false;
    axis->run_count = 0;
    for (int phase = 0; phase < phases; phase++, start += image->dilation) {
        int slots = block.outputs - image->shift;
        int offset = start;

        for (int tap = phase, first = row; tap < block.taps; tap += phases, first += shift_rows) {
            axis->first_row[tap] = (uint8_t)first;
            slots += image->shift;
        }

        nn_run_t run = {row, offset, 0};
        row += slots * pitch;
        for (int left = slots; left > 0 && offset < image->size; left--, offset += stride) {
            if (offset < 0)
                run = (nn_run_t){run.row + pitch, offset + stride, 0};
            else
                run.count++;
        }
        axis->padded |= run.count < slots;
        if (run.count > 0)
            axis->runs[axis->run_count++] = run;
    }
    axis->rows = row;
}

void nn_patch_place(nn_patch_t *patch, int top, int left)
{
    place_axis(&patch->x, &patch->image_x, left, 1);
    place_axis(&patch->y, &patch->image_y, top, patch->pitch);
    if (patch->y.padded || patch->x.padded) {
        const uint32_t word = patch->padding;
        const uintptr_t end = NPU_L0A_DATA(patch->y.rows);

        for (uintptr_t to = NPU_L0A_DATA(0); to != end; to += 4)
            npu_bus_write(to, word);
    }
}

/* `width` and `gathered` are constants in the copies that matter. `gathered` is the number of
 * channels to load as bytes, or 0 to load a word. */
NPU_INLINE void write_strip(const nn_patch_t *patch, uintptr_t to, const int8_t *image, int offset,
                            int height, const int width, const int gathered)
{
    const int down = patch->image_y.stride;
    const int across = patch->image_x.stride;
    const int pitch = 4 * patch->pitch;

    for (;; to += pitch, offset += down) {
        const int8_t *pixel = image + offset;

#pragma GCC unroll 8
        for (int i = 0; i < width; i++) {
            if (i > 0)
                pixel += across;
            npu_bus_write(to + 4 * i,
                          gathered ? npu_gather(pixel, gathered) : *(const npu_word_t *)pixel);
        }
        if (--height == 0)
            return;
    }
}

#define STRIP(width)                                                                               \
    case width:                                                                                    \
        write_strip(patch, to, image, offset, height, width, 0);                                   \
        break

NPU_INLINE void write_words(const nn_patch_t *patch, uintptr_t to, const int8_t *image, int offset,
                            int height, int width)
{
    for (; width > WIDEST_STRIP; width -= WIDEST_STRIP) {
        write_strip(patch, to, image, offset, height, WIDEST_STRIP, 0);
        to += 4 * WIDEST_STRIP;
        offset += WIDEST_STRIP * patch->image_x.stride;
    }
    switch (width) {
        STRIP(1);
        STRIP(2);
        STRIP(3);
        STRIP(4);
        STRIP(5);
        STRIP(6);
        STRIP(7);
        STRIP(8);
    }
}

static void write_bytes(const nn_patch_t *patch, uintptr_t to, const int8_t *image, int offset,
                        int height, int width, int channels)
{
    for (; width > 0; width--, to += 4, offset += patch->image_x.stride) {
        if (channels == 1)
            write_strip(patch, to, image, offset, height, 1, 1);
        else if (channels == 4)
            write_strip(patch, to, image, offset, height, 1, 4);
        else
            write_strip(patch, to, image, offset, height, 1, channels);
    }
}

void nn_patch_write(const nn_patch_t *patch, const int8_t *image, int channels)
{
    const bool aligned =
        channels == 4 && npu_rows_aligned(image, patch->pixel_bytes);

    for (const nn_run_t *y = patch->y.runs; y != patch->y.runs + patch->y.run_count; y++) {
        for (const nn_run_t *x = patch->x.runs; x != patch->x.runs + patch->x.run_count; x++) {
            const uintptr_t to = NPU_L0A_DATA(y->row + x->row);
            const int offset = y->offset + x->offset;

            if (aligned)
                write_words(patch, to, image, offset, y->count, x->count);
            else
                write_bytes(patch, to, image, offset, y->count, x->count, channels);
        }
    }
}
