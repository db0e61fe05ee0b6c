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

npu_gemm_status_t nn_fully_connected(const nn_fully_connected_t *layer, const int8_t *input,
                                     int8_t *output, void *scratch)
{
    const int most = NN_PADDED(npu_min(layer->batches, NN_BATCH_CHUNK));
    int32_t *sums = scratch;
    npu_gemm_t gemm = {.m = layer->outputs,
                       .k = layer->inputs,
                       .a = layer->weights,
                       .ldb = layer->inputs,
                       .c = sums,
                       .flags = NPU_GEMM_A_PACKED | NPU_GEMM_B_TRANSPOSED,
                       .scratch = sums + most * layer->outputs,
                       .scratch_size = most * NN_PADDED(layer->inputs)};

    for (int batch = 0; batch < layer->batches; batch += NN_BATCH_CHUNK) {
        gemm.n = gemm.ldc = npu_min(NN_BATCH_CHUNK, layer->batches - batch);
        gemm.b = input + batch * layer->inputs;
        npu_gemm_status_t status = npu_gemm(&gemm);
        if (status != NPU_GEMM_OK)
            return status;
        for (int j = 0; j < gemm.n; j++, output += layer->outputs)
            requantise_sample(layer, sums + j, gemm.n, output);
    }
    return NPU_GEMM_OK;
}
