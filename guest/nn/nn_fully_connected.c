/* SPDX-License-Identifier: MIT
 *
 * The weights are A and the inputs B. A word of A costs one write and a word of B nearly two, and
 * with one sample nothing is reused, so the large operand should be A.
 */
#include "nn_internal.h"

static void requantise_sample(const nn_fully_connected_t *layer, const int32_t *sums, int stride,
                              int8_t *output)
{
    const nn_fully_connected_t own = *layer; /* a copy, which the stores cannot change */

    for (int i = 0; i < own.outputs; i++, sums += stride)
        output[i] = nn_requantise(*sums, own.channels[i], own.range);
}

npu_gemm_status_t nn_sum_samples(const int8_t *weights, int inputs, int outputs,
                                 const int8_t *input, int samples, void *scratch)
{
    int32_t *sums = scratch;
    npu_gemm_t gemm = {.m = outputs,
                       .n = samples,
                       .k = inputs,
                       .a = weights,
                       .b = input,
                       .ldb = inputs,
                       .c = sums,
                       .ldc = samples,
                       .flags = NPU_GEMM_A_PACKED | NPU_GEMM_B_TRANSPOSED,
                       .scratch = sums + NN_PADDED(samples) * outputs,
                       .scratch_size = NN_PADDED(samples) * NN_PADDED(inputs)};

    return npu_gemm(&gemm);
}

npu_gemm_status_t nn_fully_connected(const nn_fully_connected_t *layer, const int8_t *input,
                                     int8_t *output, void *scratch)
{
    for (int batch = 0; batch < layer->batches; batch += NN_BATCH_CHUNK) {
        const int samples = npu_min(NN_BATCH_CHUNK, layer->batches - batch);
        npu_gemm_status_t status = nn_sum_samples(layer->weights, layer->inputs, layer->outputs,
                                                  input + batch * layer->inputs, samples, scratch);

        if (status != NPU_GEMM_OK)
            return status;
        for (int j = 0; j < samples; j++, output += layer->outputs)
            requantise_sample(layer, (const int32_t *)scratch + j, samples, output);
    }
    return NPU_GEMM_OK;
}
