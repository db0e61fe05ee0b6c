/* SPDX-License-Identifier: MIT
 *
 * npu_gemm(): checks the call, chooses a plan, and runs it.
 */
#include "npu_gemm_internal.h"

#define PACKED_FLAGS (NPU_GEMM_A_PACKED | NPU_GEMM_B_PACKED)
#define PUBLIC_FLAGS (NPU_GEMM_ACCUMULATE | NPU_GEMM_B_TRANSPOSED | PACKED_FLAGS)

static bool operands_valid(const npu_gemm_t *gemm)
{
    if (!gemm->a || !gemm->b)
        return false;
    if (!(gemm->flags & PACKED_FLAGS))
        return true;
    return !((gemm->flags & NPU_GEMM_A_PACKED) && !npu_rows_aligned(gemm->a, 0)) &&
           !((gemm->flags & NPU_GEMM_B_PACKED) && !npu_rows_aligned(gemm->b, 0));
}

static bool result_valid(const npu_gemm_t *gemm)
{
    return gemm->c && (gemm->ldc >= gemm->n || gemm->ldc <= -gemm->n || gemm->m == 1);
}

static void clear_result(const npu_gemm_t *gemm)
{
    for (int i = 0; i < gemm->m; i++) {
        for (int j = 0; j < gemm->n; j++)
            gemm->c[(ptrdiff_t)i * gemm->ldc + j] = 0;
    }
}

/* So small that planning would cost more than it could save. */
NPU_INLINE bool is_small(const npu_gemm_t *gemm)
{
    return (gemm->flags & ~NPU_GEMM_ACCUMULATE) == 0 && (gemm->m | gemm->n | gemm->k) < 128 &&
           gemm->m * npu_words(gemm->k) <= 2 * NPU_L0A_DEPTH &&
           npu_words(gemm->n) * npu_words(gemm->k) <= 16;
}

/* With B transposed, C' = B' * A' has the same form, and then A is transposed instead. That
 * is faster if A is smaller. Leaves the better of the two calls in `call`, with its plan. */
static npu_plan_t choose(npu_gemm_t *call, size_t scratch)
{
    npu_plan_t plan = npu_gemm_plan(call, scratch);

    if ((call->flags & ~NPU_GEMM_ACCUMULATE) == NPU_GEMM_B_TRANSPOSED && call->m < call->n) {
        npu_gemm_t swapped = {.m = call->n,
                              .n = call->m,
                              .k = call->k,
                              .a = call->b,
                              .lda = call->ldb,
                              .b = call->a,
                              .ldb = call->lda,
                              .c = call->c,
                              .ldc = call->ldc,
                              .flags = call->flags | NPU_GEMM_C_TRANSPOSED};
        npu_plan_t other = npu_gemm_plan(&swapped, scratch);
        uint64_t strided_stores = 3 * (uint64_t)call->m * call->n;

        if (other.cycles < plan.cycles && strided_stores < plan.cycles - other.cycles) {
            *call = swapped;
            return other;
        }
    }
    return plan;
}

static bool follow(const npu_gemm_t *call, const npu_plan_t *plan, npu_word_t *scratch)
{
    return plan->height ? npu_gemm_blocked(call, plan, scratch) : npu_gemm_resident(call);
}

/* Without enough scratch memory: a sum of products whose operands can be packed on the stack. */
static __attribute__((noinline)) bool multiply_in_pieces(const npu_gemm_t *gemm)
{
    enum {
        DEPTH = 64,
        WIDTH = 32
    };
    npu_word_t scratch[DEPTH * (WIDTH + NPU_HALF_ROWS) / 4];
    npu_gemm_t whole = *gemm;

    /* A piece of packed B is no longer packed B, but it is a plain aligned matrix. */
    if (whole.flags & NPU_GEMM_B_PACKED) {
        whole.flags &= ~(NPU_GEMM_B_PACKED | NPU_GEMM_B_TRANSPOSED);
        whole.ldb = 4 * npu_words(whole.n);
    }
    for (int j = 0; j < whole.n; j += WIDTH) {
        for (int p = 0; p < whole.k; p += DEPTH) {
            npu_gemm_t piece = whole;

            piece.n = npu_min(WIDTH, whole.n - j);
            piece.k = npu_min(DEPTH, whole.k - p);
            piece.a += whole.flags & NPU_GEMM_A_PACKED ? (ptrdiff_t)p * whole.m : p;
            piece.b += p * npu_gemm_b_down(&whole) + j * npu_gemm_b_across(&whole);
            piece.c += j;
            piece.flags |= p > 0 ? NPU_GEMM_ACCUMULATE : 0;

            npu_plan_t plan = npu_gemm_plan(&piece, sizeof scratch);
            if (!follow(&piece, &plan, scratch))
                return false;
        }
    }
    return true;
}

static __attribute__((noinline)) bool plan_and_multiply(const npu_gemm_t *gemm)
{
    size_t lead = -(uintptr_t)gemm->scratch & 3;
    size_t room = gemm->scratch && gemm->scratch_size > lead ? gemm->scratch_size - lead : 0;
    npu_gemm_t call = *gemm;
    npu_plan_t plan = choose(&call, room);

    if (plan.cycles == UINT64_MAX)
        return multiply_in_pieces(gemm);
    return follow(&call, &plan, (npu_word_t *)((uintptr_t)gemm->scratch + lead));
}

size_t npu_gemm_scratch_size(const npu_gemm_t *gemm)
{
    npu_gemm_t call = *gemm;

    if (gemm->m <= 0 || gemm->n <= 0 || gemm->k <= 0 || is_small(gemm))
        return 0;
    size_t size = choose(&call, SIZE_MAX).scratch;
    return size ? size + 3 : 0; /* room to align it */
}

npu_gemm_status_t npu_gemm(const npu_gemm_t *gemm)
{
    if (!gemm || (gemm->m | gemm->n | gemm->k) < 0 || (gemm->flags & ~PUBLIC_FLAGS))
        return NPU_GEMM_BAD_ARGUMENT;
    if (gemm->m == 0 || gemm->n == 0)
        return NPU_GEMM_OK;
    if (!result_valid(gemm) || (gemm->k > 0 && !operands_valid(gemm)))
        return NPU_GEMM_BAD_ARGUMENT;
    if (gemm->k == 0) {
        if (!(gemm->flags & NPU_GEMM_ACCUMULATE))
            clear_result(gemm);
        return NPU_GEMM_OK;
    }

    if (npu_shadow_forget)
        npu_shadow_forget();
    if (!npu_gemm_wait())
        return NPU_GEMM_TIMEOUT;
    npu_bus_write(NPU_REG_B_BASE, 0);
    if (!(is_small(gemm) ? npu_gemm_resident(gemm) : plan_and_multiply(gemm)))
        return NPU_GEMM_TIMEOUT;
    npu_bus_write(NPU_REG_STATUS, NPU_STATUS_DONE);
    return NPU_GEMM_OK;
}
