/* SPDX-License-Identifier: MIT
 *
 * The outer loops of nn_conv2d(): chunks, groups, panels and blocks.
 */
#include "nn_conv2d_internal.h"
#include "nn_output.h"

/* What it costs to start reading one tile of L0C, as a number of bus writes. */
#define TILE_READ_WRITES 70

/* To save time, no shorter panel is tried, and so few pixels are never split. */
#define LEAST_HEIGHT 12
#define ONE_PANEL_PIXELS 21

/* The shortest shape that has the given number of rows, or else the tallest. */
static const nn_shape_t *shape_for(int rows)
{
    const nn_shape_t *shape = nn_conv2d_shapes;

    while (shape->height < rows && shape[1].height != 0)
        shape++;
    return shape;
}

/* The bus writes of one step of a panel: each block sends its rows and A_BASE, and each tile its
 * weights, C_BASE and two commands. */
static int step_writes(const nn_shape_t *shape, int tiles)
{
    int writes = 7 * tiles;

    for (const nn_conv2d_block_t *block = shape->blocks; tiles > 0; tiles -= block->tiles) {
        while (block->tiles > tiles)
            block++;
        writes += shape->height + 1;
    }
    return writes;
}

/* The shape for every panel of a chunk, except that the last one may be shorter. */
static const nn_shape_t *cheapest_shape(const nn_conv2d_t *conv, int pixels)
{
    const int tiles = npu_words(conv->group_outputs);
    const nn_shape_t *best = shape_for(pixels);
    int64_t least = INT64_MAX;

    if (pixels <= ONE_PANEL_PIXELS && pixels <= best->height)
        return best;

    const int reading = TILE_READ_WRITES * tiles / conv->steps;

    for (const nn_shape_t *shape = shape_for(LEAST_HEIGHT); shape->height != 0; shape++) {
        const int panels = pixels / shape->height;
        const int rest = pixels - panels * shape->height;
        int64_t writes = (int64_t)(step_writes(shape, tiles) + reading) * panels;

        if (rest > 0)
            writes += step_writes(shape_for(rest), tiles) + reading;
        if (writes < least) {
            least = writes;
            best = shape;
        }
    }
    return best;
}

/* One group's part of a chunk. */
typedef struct {
    const int8_t *weights;
    const nn_requantiser_t *channels;
    int8_t *output;
} group_t;

/* All the channels of `rows` pixels. Step 0 is in L0A, and that of the panel `next_panel` bytes
 * further on is left there. */
static bool run_panel(const nn_conv2d_t *conv, const nn_shape_t *shape, nn_panel_t *panel,
                      int32_t next_panel, int rows, group_t group)
{
    const nn_conv2d_block_t *block = shape->blocks;
    int channel = 0;

    npu_bus_write(NPU_REG_M_ROWS, shape->height - 1);
    for (int tiles = npu_words(conv->group_outputs); tiles > 0; tiles -= block->tiles) {
        while (block->tiles > tiles)
            block++;
        panel->next = tiles == block->tiles ? next_panel : 0;
        if (!block->sum(panel, group.weights + 4 * channel))
            return false;
        for (int row = 0, end = channel + 4 * block->tiles; channel != end; channel += 4) {
            nn_store_tile(group.channels + channel, npu_min(4, conv->group_outputs - channel), row,
                          rows, group.output + channel, conv->output_channels);
            row += shape->height;
        }
    }
    return true;
}

static bool run_group(const nn_conv2d_t *conv, const nn_shape_t *shape, const int8_t *planes,
                      int pixels, group_t group)
{
    const ptrdiff_t panel_outputs = (ptrdiff_t)conv->output_channels * shape->height;
    const npu_word_t *first_words = (const npu_word_t *)planes;
    nn_panel_t panel = {.pixels = planes,
                        .step_offsets = conv->step_offsets,
                        .end_of_offsets = conv->step_offsets + conv->steps,
                        .step_bytes = NN_TILE_BYTES * (ptrdiff_t)npu_words(conv->group_outputs)};

    for (int row = 0; row < shape->height; row++)
        npu_bus_write(NPU_L0A_DATA(row), first_words[row]);
    for (; pixels > shape->height; pixels -= shape->height, group.output += panel_outputs) {
        if (!run_panel(conv, shape, &panel, 4 * shape->height, shape->height, group))
            return false;
        panel.pixels += 4 * shape->height;
    }
    return run_panel(conv, shape_for(pixels), &panel, 0, pixels, group);
}

static bool run_chunk(const nn_conv2d_t *conv, const nn_chunk_t *chunk, const nn_shape_t *shape,
                      const int8_t *image, int8_t *output, int8_t *planes)
{
    const ptrdiff_t group_bytes =
        (ptrdiff_t)conv->steps * npu_words(conv->group_outputs) * NN_TILE_BYTES;
    group_t group = {conv->weights, conv->channels, output};

    for (int channel = 0; channel < conv->output_channels; channel += conv->group_outputs) {
        nn_fill_planes(conv, chunk, image, planes);
        if (!run_group(conv, shape, planes, chunk->pixels, group))
            return false;
        image += conv->group_inputs;
        group.weights += group_bytes;
        group.channels += conv->group_outputs;
        group.output += conv->group_outputs;
    }
    return true;
}

npu_gemm_status_t nn_conv2d(const nn_conv2d_t *conv, const int8_t *input, int8_t *output,
                            void *scratch)
{
    nn_chunk_t chunk = {.image_bytes =
                            (ptrdiff_t)conv->input_channels * conv->x.input * conv->y.input};
    const nn_shape_t *shape = NULL;

    if (npu_shadow_forget)
        npu_shadow_forget();
    if (!npu_gemm_wait())
        return NPU_GEMM_TIMEOUT;
    npu_bus_write(NPU_REG_B_BASE, 0);
    for (int batch = 0; batch < conv->batches; batch += chunk.images) {
        const int8_t *image = input + chunk.image_bytes * batch;

        chunk.images = npu_min(conv->chunk_images, conv->batches - batch);
        for (int y = 0; y < conv->y.output; y += chunk.rows) {
            chunk.top = nn_tap(&conv->y, y, 0);
            chunk.rows = npu_min(conv->chunk_rows, conv->y.output - y);
            for (int x = 0; x < conv->x.output; x += chunk.columns) {
                const int pixels_before = chunk.pixels;

                chunk.left = nn_tap(&conv->x, x, 0);
                chunk.columns = npu_min(conv->chunk_columns, conv->x.output - x);
                chunk.pixels = chunk.columns * chunk.rows * chunk.images;
                if (!shape || chunk.pixels != pixels_before)
                    shape = cheapest_shape(conv, chunk.pixels);
                if (!run_chunk(conv, &chunk, shape, image, output, scratch))
                    return NPU_GEMM_TIMEOUT;
                output += (ptrdiff_t)chunk.pixels * conv->output_channels;
            }
        }
    }
    npu_bus_write(NPU_REG_STATUS, NPU_STATUS_DONE);
    return NPU_GEMM_OK;
}
