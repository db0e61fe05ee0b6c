/* SPDX-License-Identifier: MIT
 *
 * Runs the products that the front end lists, each between two marks.
 */
#include "job.h"
#include "npu.h"
#include "npu_gemm.h"

typedef npu_counts_t course_kernel_t(const int8_t *, const int8_t *, int32_t *, int, int, int);

/* These and the two structures are mirrored in tools/npurun/products.py. */
enum {
    KERNEL_AUTO,
    KERNEL_V1,
    KERNEL_V2,
    KERNEL_SW,
    KERNEL_USER
};

typedef struct {
    uint32_t kernel;
    npu_gemm_t gemm;
    job_span_t reported;
} product_t;

typedef struct {
    uint32_t count;
    product_t products[];
} job_t;

/* The linker is told which function this is, when the user brings one. */
course_kernel_t job_user_kernel __attribute__((weak));

static int run(const product_t *product)
{
    static course_kernel_t *const course_kernels[] = {
        [KERNEL_V1] = npu_matmul_v1, [KERNEL_V2] = npu_matmul_v2, [KERNEL_USER] = job_user_kernel};
    const npu_gemm_t *gemm = &product->gemm;
    npu_gemm_status_t status = NPU_GEMM_OK;

    if (product->kernel == KERNEL_AUTO) {
        job_mark(NULL);
        status = npu_gemm(gemm);
    } else if (product->kernel == KERNEL_SW) {
        job_mark(NULL);
        npu_matmul_sw(gemm->a, gemm->b, gemm->c, gemm->m, gemm->n, gemm->k);
    } else {
        course_kernel_t *kernel = course_kernels[product->kernel];

        job_mark(NULL);
        kernel(gemm->a, gemm->b, gemm->c, gemm->m, gemm->n, gemm->k);
    }
    job_mark(&product->reported);
    return (int)status;
}

int main(void)
{
    const job_t *job = JOB_AREA;
    int status = 0;

    for (uint32_t i = 0; i < job->count && status == 0; i++)
        status = run(&job->products[i]);
    return status;
}
