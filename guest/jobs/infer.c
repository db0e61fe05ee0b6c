/* SPDX-License-Identifier: MIT
 *
 * Runs a generated model on each sample. In the first, there is a mark round every layer.
 */
#include "job.h"
#include "nn.h"

/* tools/npurun/network/generate.py writes these. */
extern int8_t *const model_input, *const model_output;
extern const int model_input_size, model_output_size, model_layer_count;
npu_gemm_status_t model_run_layer(int layer);

typedef struct {
    uint32_t samples;
    int8_t data[]; /* all the inputs, then room for all the outputs */
} job_t;

int main(void)
{
    job_t *job = JOB_AREA;
    const int8_t *input = job->data;
    int8_t *output = job->data + job->samples * model_input_size;

    for (uint32_t sample = 0; sample < job->samples; sample++) {
        nn_reshape(model_input_size, input + sample * model_input_size, model_input);
        for (int layer = 0; layer < model_layer_count; layer++) {
            if (sample == 0)
                job_mark(NULL);
            if (model_run_layer(layer) != NPU_GEMM_OK)
                return 1;
        }
        if (sample == 0)
            job_mark(NULL);
        nn_reshape(model_output_size, model_output, output + sample * model_output_size);
    }
    return 0;
}
