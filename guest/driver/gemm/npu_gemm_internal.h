/* SPDX-License-Identifier: MIT
 *
 * How the parts of npu_gemm() fit together. docs/gemm.md explains the method.
 *
 *   step    four elements along K: one word of each row of A, and four rows of B
 *   tile    four columns of B and of C
 *   panel   some rows of A and of C
 *   block   the few tiles of one panel that are summed in L0C together
 */
#ifndef NPU_GEMM_INTERNAL_H
#define NPU_GEMM_INTERNAL_H

#include "../npu_gemm.h"
#include "../npu_internal.h"

/* An internal flag: c holds the transpose of the product. */
#define NPU_GEMM_C_TRANSPOSED 0x100u

/* L0A is used in two halves, so no panel is taller than this. */
#define NPU_HALF_ROWS (NPU_L0A_DEPTH / 2)

/* Far more than any command takes, even on hardware that is much slower than the course's. */
#define NPU_MAX_POLLS 100000

/* The compiler may not move a volatile load, so each stays next to the store that it feeds. */
typedef const volatile npu_word_t npu_source_t;

/* False if the NPU stays busy. */
NPU_INLINE bool npu_gemm_wait(void)
{
    for (int polls = NPU_MAX_POLLS; npu_bus_read(NPU_REG_STATUS) & NPU_STATUS_BUSY; polls--) {
        if (polls == 0)
            return false;
    }
    return true;
}

/* Bytes from one element of B to the next one down, and to the next one across. */
NPU_INLINE ptrdiff_t npu_gemm_b_down(const npu_gemm_t *gemm)
{
    return gemm->flags & NPU_GEMM_B_TRANSPOSED ? 1 : gemm->ldb;
}

NPU_INLINE ptrdiff_t npu_gemm_b_across(const npu_gemm_t *gemm)
{
    return gemm->flags & NPU_GEMM_B_TRANSPOSED ? gemm->ldb : 1;
}

/* The same for C, in elements. */
NPU_INLINE ptrdiff_t npu_gemm_c_down(const npu_gemm_t *gemm)
{
    return gemm->flags & NPU_GEMM_C_TRANSPOSED ? 1 : gemm->ldc;
}

NPU_INLINE ptrdiff_t npu_gemm_c_across(const npu_gemm_t *gemm)
{
    return gemm->flags & NPU_GEMM_C_TRANSPOSED ? gemm->ldc : 1;
}

/* npu_gemm_plan.c */

typedef struct {
    int height;     /* of a panel, or 0 to keep all the steps of a panel in L0A */
    bool pack_a;    /* one panel at a time, into scratch memory */
    bool pack_b;    /* all of it, into scratch memory */
    size_t scratch; /* bytes of scratch memory needed */
    uint64_t cycles;
} npu_plan_t;

/* The cheapest plan that fits in `scratch` bytes. If none does, its cycles are UINT64_MAX. */
npu_plan_t npu_gemm_plan(const npu_gemm_t *gemm, size_t scratch);

/* npu_gemm_block.c */

typedef struct {
    const int8_t *a;  /* the panel's first word */
    ptrdiff_t a_row;  /* bytes from row to row */
    ptrdiff_t a_step; /* bytes from step to step */
    ptrdiff_t b_row;
    int steps;
    unsigned half; /* the first row of the half of L0A that holds step 0 */
} npu_panel_t;

/* Sums the block whose first tile of B is at `b`. False if the NPU stays busy. */
typedef bool npu_block_fn(npu_panel_t *panel, const int8_t *b);

typedef struct {
    int tiles;
    npu_block_fn *packed; /* for a panel whose rows are consecutive words */
    npu_block_fn *in_place;
} npu_block_t;

typedef struct {
    int height;
    npu_block_t blocks[3]; /* from the widest down to one tile */
} npu_shape_t;

/* The panels that there are inner loops for, from the shortest to one of NPU_HALF_ROWS. */
extern const npu_shape_t npu_gemm_shapes[];

/* The shortest panel with at least the given number of rows, or else the tallest. */
NPU_INLINE const npu_shape_t *npu_gemm_shape_for(int rows)
{
    const npu_shape_t *shape = npu_gemm_shapes;

    while (shape->height < npu_min(rows, NPU_HALF_ROWS))
        shape++;
    return shape;
}

/* Rows of L0C from one tile of a block to the next. */
#define NPU_TILE_PITCH(tiles) (NPU_L0C_DEPTH / (tiles))

/* npu_gemm_blocked.c and npu_gemm_resident.c: the two strategies. False if the NPU stays busy. */

bool npu_gemm_blocked(const npu_gemm_t *gemm, const npu_plan_t *plan, npu_word_t *scratch);
bool npu_gemm_resident(const npu_gemm_t *gemm);

/* npu_gemm_pack.c */

/* Packs the given rows of A, with `pitch` words from one step to the next. */
void npu_gemm_pack_panel(npu_word_t *packed, int pitch, const int8_t *a, int lda, int rows, int k);

/* npu_gemm_store.c */

/* Moves results from L0C, starting at `l0c_row`, to the corner `c`. */
void npu_gemm_store_tile(const npu_gemm_t *gemm, int32_t *c, int l0c_row, int rows, int columns);
void npu_gemm_store_block(const npu_gemm_t *gemm, int32_t *c, int l0c_row, int rows, int columns,
                          int tiles);

#endif
