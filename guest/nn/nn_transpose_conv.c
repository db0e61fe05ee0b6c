/* SPDX-License-Identifier: MIT */
#include "nn_transpose_conv.h"

npu_gemm_status_t nn_transpose_conv(const nn_transpose_conv_t *part, const int8_t *input,
                                    int8_t *output, void *scratch)
{
    int8_t *result = scratch;
    npu_gemm_status_t status =
        nn_conv2d(&part->conv, input, result, result + NN_PADDED((ptrdiff_t)part->size));

    if (status == NPU_GEMM_OK)
        nn_copy(&part->copy, result, output);
    return status;
}
