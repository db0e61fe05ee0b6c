/* SPDX-License-Identifier: MIT
 *
 * Cuts a depthwise convolution into blocks and parts that fit in L0A.
 */
#include "nn_depthwise_plan.h"

_Static_assert(2 * sizeof(nn_part_t) == NN_DEPTHWISE_SCRATCH(1, 1), "a tap may be a part");

static int greatest_common_divisor(int a, int b)
{
    for (int rest = a % b; rest != 0; rest = a % b) {
        a = b;
        b = rest;
    }
    return b;
}

/* Neighbouring pixels are `bytes` apart, and neighbouring taps' weights `weights` apart. */
static void cut_axis(nn_cut_t *cut, nn_patch_axis_t *patch, const nn_axis_t *axis, nn_block_t block,
                     int bytes, int weights)
{
    /* With one output any stride will do, and this one gives a single phase. */
    const int stride = axis->output == 1 ? axis->dilation : axis->stride;
    const int common = greatest_common_divisor(stride, axis->dilation);
    const int phases = npu_min(stride / common, axis->window);
    const int phase_taps = (axis->window - 1) / phases + 1;

    cut->block.outputs = npu_min(block.outputs, npu_min(axis->output, NN_PATCH_ROWS));
    cut->block.taps = npu_min(block.taps, npu_min(phase_taps, NN_PATCH_ROWS));
    cut->window = axis->window;
    cut->phases = phases;
    cut->shift = axis->dilation / common;
    cut->to_phase = (nn_tap_step_t){1, weights, axis->dilation * bytes};
    cut->to_tap = (nn_tap_step_t){phases, phases * weights, phases * cut->to_phase.bytes};
    cut->first = -(axis->padding * bytes);
    patch->size = axis->input * bytes;
    patch->stride = stride * bytes;
}

static int slots_of(const nn_cut_t *cut)
{
    return cut->block.outputs + (cut->block.taps - 1) * cut->shift;
}

static void shrink_to_fit(nn_cut_t *y, nn_cut_t *x)
{
    for (;;) {
        const int down = slots_of(y);
        const int across = slots_of(x);
        nn_block_t *longer = down > across ? &y->block : &x->block;

        if (down <= NN_PATCH_ROWS && down * across <= NN_PATCH_ROWS)
            return;
        if (longer->outputs > longer->taps)
            longer->outputs--;
        else
            longer->taps--;
    }
}

void nn_depthwise_plan(const nn_depthwise_t *layer, nn_depthwise_plan_t *plan)
{
    const nn_window_t *window = &layer->window;
    nn_patches_t *patches = &plan->patches;

    cut_axis(&plan->x, &patches->x, &window->x, layer->block_x, window->channels, 1);
    cut_axis(&plan->y, &patches->y, &window->y, layer->block_y, patches->x.size, window->x.window);
    shrink_to_fit(&plan->y, &plan->x);
    plan->x.block_bytes = plan->x.block.outputs * patches->x.stride;
    plan->y.block_bytes = plan->y.block.outputs * patches->y.stride;

    patches->x.pitch = 1;
    patches->y.pitch = slots_of(&plan->x);
    patches->pixel_bytes = window->channels;
    patches->padding = (uint8_t)layer->input_zero_point * 0x01010101u;

    plan->shift_down = plan->y.shift * patches->y.pitch;
    plan->taps = window->y.window * window->x.window;
    plan->outputs = window->channels * layer->multiplier;
    plan->output_line = window->x.output * plan->outputs;
}

NPU_INLINE void advance(nn_tap_step_t *at, const nn_tap_step_t *step)
{
    at->taps += step->taps;
    at->weights += step->weights;
    at->bytes += step->bytes;
}

nn_part_t *nn_list_parts(nn_part_t *parts, const nn_cut_t *cut, const nn_patch_axis_t *axis,
                         int offset, int outputs)
{
    for (nn_tap_step_t phase = {0, 0, offset}; phase.taps < cut->phases;
         advance(&phase, &cut->to_phase)) {
        for (nn_tap_step_t at = phase; at.taps < cut->window; parts++) {
            const nn_tap_step_t first = at;
            int slots = outputs - cut->shift;
            int taps = 0;

            for (; taps < cut->block.taps && at.taps < cut->window; taps++, slots += cut->shift)
                advance(&at, &cut->to_tap);
            parts->taps = taps;
            parts->weights = first.weights;
            nn_patch_span(&parts->span, axis, first.bytes, slots);
        }
    }
    return parts;
}
