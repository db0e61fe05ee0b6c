/* SPDX-License-Identifier: MIT
 *
 * The tuned matrix product: C = A * B, with int8 operands and int32 sums that wrap.
 *
 *     npu_gemm_t gemm = {.m = m, .n = n, .k = k, .a = A, .lda = k, .b = B, .ldb = n,
 *                        .c = C, .ldc = n};
 *     npu_gemm_status_t status = npu_gemm(&gemm);
 *
 * Sizes may be anything from 0 up, and operands may have any alignment and stride. Only the
 * elements of A and B are read, and only those of C are written. The call uses all of the NPU, and
 * leaves it idle with DONE clear. It needs no heap, and under 5 KiB of stack.
 *
 * Define NPU_GEMM_POLL when compiling the driver to wait for BUSY before every command, for
 * hardware whose commands take longer than the course's. For a CPU with a small I-cache, define
 * NPU_GEMM_ICACHE_WORDS as the number of instructions that it holds.
 */
#ifndef NPU_GEMM_H
#define NPU_GEMM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    NPU_GEMM_OK = 0,
    NPU_GEMM_BAD_ARGUMENT = 1, /* nothing was written */
    NPU_GEMM_TIMEOUT = 2,      /* BUSY did not fall, and C is partly written */
} npu_gemm_status_t;

#define NPU_GEMM_ACCUMULATE 0x1u   /* C += A * B */
#define NPU_GEMM_B_TRANSPOSED 0x2u /* b holds N rows of K elements, as network weights do */
#define NPU_GEMM_A_PACKED 0x4u     /* a comes from npu_gemm_pack_a(); lda is ignored */
#define NPU_GEMM_B_PACKED 0x8u     /* b comes from npu_gemm_pack_b(); ldb and TRANSPOSED too */

typedef struct {
    int m, n, k;
    const int8_t *a;
    int lda; /* elements from one row to the next */
    const int8_t *b;
    int ldb;
    int32_t *c; /* its rows may not overlap each other, A, B or the scratch memory */
    int ldc;
    unsigned flags;
    void *scratch; /* optional, at any alignment: with less, the call is slower but correct */
    size_t scratch_size;
} npu_gemm_t;

npu_gemm_status_t npu_gemm(const npu_gemm_t *gemm);

/* Bytes of scratch memory with which this call is at its fastest. If the pointers are null,
 * the operands are assumed to be word-aligned. */
size_t npu_gemm_scratch_size(const npu_gemm_t *gemm);

/* Pack an operand once if many calls will use it. `packed` must be word-aligned.
 *
 * Packed B is row-major, with K and N padded with zeros to multiples of 4. Packed A is words of
 * four elements along K, zero-padded: the first word of every row, then the second of every row,
 * and so on, and then 32 spare words. */
size_t npu_gemm_packed_a_size(int m, int k);
size_t npu_gemm_packed_b_size(int n, int k);
void npu_gemm_pack_a(const npu_gemm_t *gemm, void *packed);
void npu_gemm_pack_b(const npu_gemm_t *gemm, void *packed);

#ifdef __cplusplus
}
#endif

#endif
