/* SPDX-License-Identifier: MIT
 *
 * Runs a generated model on the host, from standard input to standard output, so that the
 * operators and their scratch sizes come under the sanitizers. tests/test_infer.py links it.
 */
#include <stdio.h>

#include "host_bus.h"
#include "nn.h"

extern int8_t *const model_input, *const model_output;
extern const int model_input_size, model_output_size;
npu_gemm_status_t model_run(void);

int main(void)
{
    while (fread(model_input, model_input_size, 1, stdin) == 1) {
        if (model_run() != NPU_GEMM_OK)
            return 1;
        fwrite(model_output, model_output_size, 1, stdout);
    }
    return 0;
}
