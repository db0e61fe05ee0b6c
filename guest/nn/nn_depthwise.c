/* SPDX-License-Identifier: MIT
 *
 * Depthwise convolution, one block of output pixels and four channels at a time.
 *
 * The block's patch of the image is written to L0A once. Each tap is then one TMUL from another
 * A_BASE, with the tap's weights on the diagonal of the tile. L0C gets the patch's pitch, so there
 * are junk rows between the lines of the block, which are never read.
 *
 * A window that is too large for one patch is summed in parts, each with a patch of its own.
 */
#include "nn_depthwise.h"

#include "gemm/npu_gemm_internal.h"
#include "nn_output_block.h"
#include "nn_patch.h"

/* One axis of the layer, cut into blocks of outputs and parts of the window. */
typedef struct {
    nn_block_t block;
    int block_bytes; /* in the input, from one block to the next */
    int part_bytes;
} cut_t;

typedef struct {
    const nn_depthwise_t *layer;
    cut_t y;
    cut_t x;
    bool one_part;
    int taps;
    int part_taps;   /* in `weights`, from one line of parts to the next */
    int outputs;     /* channels */
    int output_line; /* bytes */
    nn_patch_t patch;
} work_t;

/* Four output channels. Their inputs are always among the four channels of one row of L0A. */
typedef struct {
    const int8_t *image; /* at the first of those input channels */
    int inputs;
    uint32_t masks[4]; /* for each row of the tile, the lanes whose input it is */
    const npu_word_t *weights;
} group_t;

static nn_block_t limited(nn_block_t block, const nn_axis_t *axis)
{
    return (nn_block_t){npu_min(block.outputs, npu_min(axis->output, NN_PATCH_ROWS)),
                        npu_min(block.taps, npu_min(axis->window, NN_PATCH_ROWS))};
}

static void shrink_to_fit(const nn_patch_t *patch, nn_block_t *y, nn_block_t *x)
{
    for (;;) {
        const int down = nn_patch_slots(&patch->image_y, *y);
        const int across = nn_patch_slots(&patch->image_x, *x);
        nn_block_t *longer = down > across ? y : x;

        if (down * across <= NN_PATCH_ROWS)
            return;
        if (longer->outputs > longer->taps)
            longer->outputs--;
        else
            longer->taps--;
    }
}

static cut_t cut(nn_block_t block, const nn_image_axis_t *image)
{
    return (cut_t){block, block.outputs * image->stride, block.taps * image->dilation};
}

static void prepare(work_t *work, const nn_depthwise_t *layer)
{
    const nn_window_t *window = &layer->window;
    nn_patch_t *patch = &work->patch;
    nn_block_t y = limited(layer->block_y, &window->y);
    nn_block_t x = limited(layer->block_x, &window->x);

    patch->pixel_bytes = window->channels;
    patch->padding = (uint8_t)layer->input_zero_point * 0x01010101u;
    patch->image_x = nn_image_axis(&window->x, window->channels);
    patch->image_y = nn_image_axis(&window->y, patch->image_x.size);
    shrink_to_fit(patch, &y, &x);

    work->layer = layer;
    work->y = cut(y, &patch->image_y);
    work->x = cut(x, &patch->image_x);
    work->one_part = y.taps == window->y.window && x.taps == window->x.window;
    work->taps = window->y.window * window->x.window;
    work->part_taps = y.taps * window->x.window;
    work->outputs = window->channels * layer->multiplier;
    work->output_line = window->x.output * work->outputs;
}

/* Sums the taps of the patch, whose first weight is group->weights[first], and waits. */
static bool sum_taps(const work_t *work, const group_t *group, int first)
{
    const nn_patch_t *patch = &work->patch;
    const uint32_t masks[4] = {group->masks[0], group->masks[1], group->masks[2], group->masks[3]};
    const int height = patch->y.block.taps;
    const int width = patch->x.block.taps;
    const int window_width = work->layer->window.x.window;
    uint32_t tmul = first == 0 ? NPU_CMD_TMUL : NPU_CMD_TMUL | NPU_CMD_ACC;

    for (int y = 0; y < height; y++, first += window_width) {
        const npu_word_t *weights = group->weights + first;
        const uint32_t line = patch->y.first_row[y];

        for (int x = 0; x < width; x++) {
            const uint32_t four_weights = weights[x];
            const uint32_t a_base = line + patch->x.first_row[x];

            /* The previous TMUL may still be running: it does not use L0B. */
#pragma GCC unroll 4
            for (int k = 0; k < 4; k++)
                npu_bus_write(NPU_L0B_DATA(k), four_weights & masks[k]);
            if (!npu_gemm_wait())
                return false;
            /* LDTILE is busy for 5 cycles, and the bus keeps writes at least 3 cycles apart. */
            npu_bus_write(NPU_REG_CMD, NPU_CMD_LDTILE);
            npu_bus_write(NPU_REG_A_BASE, a_base);
#ifdef NPU_GEMM_POLL
            if (!npu_gemm_wait())
                return false;
#endif
            npu_bus_write(NPU_REG_CMD, tmul);
            tmul = NPU_CMD_TMUL | NPU_CMD_ACC;
        }
    }
    return npu_gemm_wait();
}

static bool sum_parts(work_t *work, const group_t *group, int top, int left)
{
    const nn_window_t *window = &work->layer->window;
    nn_patch_t *patch = &work->patch;
    int line = 0;

    for (int y = window->y.window; y > 0; y -= work->y.block.taps) {
        int part_left = left;

        patch->y.block.taps = npu_min(y, work->y.block.taps);
        for (int x = 0; x < window->x.window; x += work->x.block.taps) {
            patch->x.block.taps = npu_min(window->x.window - x, work->x.block.taps);
            nn_patch_place(patch, top, part_left);
            nn_patch_write(patch, group->image, group->inputs);
            if (!sum_taps(work, group, line + x))
                return false;
            part_left += work->x.part_bytes;
        }
        top += work->y.part_bytes;
        line += work->part_taps;
    }
    return true;
}

/* Gives each lane its input. `input` is the first lane's, and has been used `*copies` times. */
static void next_masks(uint32_t masks[4], int multiplier, int *input, int *copies)
{
    masks[0] = masks[1] = masks[2] = masks[3] = 0;
    for (uint32_t lane = 0xff; lane != 0; lane <<= 8) {
        masks[*input] |= lane;
        if (++*copies == multiplier) {
            *copies = 0;
            ++*input;
        }
    }
}

/* All channels of the block whose size is in the patch, and whose first tap is at `top`, `left`. */
static bool run_block(work_t *work, const int8_t *image, int top, int left, int8_t *output)
{
    const nn_depthwise_t *layer = work->layer;
    nn_patch_t *patch = &work->patch;
    const int height = patch->y.block.outputs;
    const int width = patch->x.block.outputs;
    group_t group = {.masks = {0xff, 0xff00, 0xff0000, 0xff000000},
                     .weights = (const npu_word_t *)layer->weights};
    const nn_requantiser_t *channels = layer->channels;
    int outputs_left = work->outputs;

    /* Every part of the window must have the same pitch, even a short one. */
    patch->pitch = nn_patch_slots(&patch->image_x, (nn_block_t){width, work->x.block.taps});
    const nn_output_block_t block = {width, patch->pitch, (height - 1) * patch->pitch,
                                     work->output_line, work->outputs};

    npu_bus_write(NPU_REG_M_ROWS, block.last_line + width - 1);
    if (work->one_part)
        nn_patch_place(patch, top, left);

    for (int first = 0; outputs_left > 0; first += 4) {
        group.image = image + first;
        group.inputs = npu_min(4, layer->window.channels - first);
        if (work->one_part)
            nn_patch_write(patch, group.image, group.inputs);

        for (int input = 0, copies = 0; input < 4 && outputs_left > 0;) {
            const int count = npu_min(4, outputs_left);

            if (layer->multiplier == 1)
                input = 4;
            else
                next_masks(group.masks, layer->multiplier, &input, &copies);
            if (!(work->one_part ? sum_taps(work, &group, 0) : sum_parts(work, &group, top, left)))
                return false;
            nn_store_block(channels, count, &block, output);
            group.weights += work->taps;
            channels += count;
            output += count;
            outputs_left -= count;
        }
    }
    return true;
}

static bool run_image(work_t *work, const int8_t *image, int8_t *output)
{
    const nn_window_t *window = &work->layer->window;
    const int output_down = work->y.block.outputs * work->output_line;
    const int output_across = work->x.block.outputs * work->outputs;
    nn_patch_t *patch = &work->patch;
    int top = patch->image_y.first;
    int line = 0;

    patch->y.block = work->y.block;
    patch->x.block = work->x.block;
    for (int y = window->y.output; y > 0; y -= work->y.block.outputs) {
        int left = patch->image_x.first;
        int corner = line;

        patch->y.block.outputs = npu_min(y, work->y.block.outputs);
        for (int x = window->x.output; x > 0; x -= work->x.block.outputs) {
            patch->x.block.outputs = npu_min(x, work->x.block.outputs);
            if (!run_block(work, image, top, left, output + corner))
                return false;
            left += work->x.block_bytes;
            corner += output_across;
        }
        top += work->y.block_bytes;
        line += output_down;
    }
    return true;
}

npu_gemm_status_t nn_depthwise(const nn_depthwise_t *layer, const int8_t *input, int8_t *output)
{
    work_t work;

    if (npu_min(layer->block_y.outputs, layer->block_y.taps) < 1 ||
        npu_min(layer->block_x.outputs, layer->block_x.taps) < 1 || layer->multiplier < 1)
        return NPU_GEMM_BAD_ARGUMENT;
    prepare(&work, layer);
    const int output_bytes = layer->window.y.output * work.output_line;

    if (npu_shadow_forget)
        npu_shadow_forget();
    if (!npu_gemm_wait())
        return NPU_GEMM_TIMEOUT;
    npu_bus_write(NPU_REG_B_BASE, 0);
    npu_bus_write(NPU_REG_C_BASE, 0);
    for (int batch = 0; batch < layer->window.batches; batch++) {
        if (!run_image(&work, input, output))
            return NPU_GEMM_TIMEOUT;
        input += work.patch.image_y.size;
        output += output_bytes;
    }
    npu_bus_write(NPU_REG_STATUS, NPU_STATUS_DONE);
    return NPU_GEMM_OK;
}
