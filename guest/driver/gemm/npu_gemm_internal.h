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

/* As npu_min(), for constant expressions. */
#define NPU_MIN(a, b) ((a) < (b) ? (a) : (b))

/* L0A is used in two halves. A panel must fit in one of them, and one tile of it in L0C. */
#define NPU_HALF_ROWS (NPU_L0A_DEPTH / 2)
#define NPU_MAX_HEIGHT NPU_MIN(NPU_HALF_ROWS, NPU_L0C_DEPTH)

/* A block's size, reduced to what the buffers hold. The default depths reduce none. */
#define NPU_FIT_HEIGHT(height) NPU_MIN(height, NPU_MAX_HEIGHT)
#define NPU_FIT_TILES(height, tiles) NPU_MIN(tiles, NPU_L0C_DEPTH / NPU_FIT_HEIGHT(height))

/* A deeper L0C holds wider blocks of the tallest panel. With 8 tiles the array is already busy all
 * the time, so more would gain nothing. */
#define NPU_DEEP_L0C (NPU_L0C_DEPTH > 64 && NPU_MAX_HEIGHT == 32)
#define NPU_MAX_TILES (NPU_DEEP_L0C ? 8 : 4)

/* The block with the fewest writes for each multiplication, which very tall products use. */
#define NPU_ZIGZAG_ROWS 21
#define NPU_ZIGZAG_TILES 3
#define NPU_ZIGZAG_FITS                                                                            \
    (NPU_ZIGZAG_ROWS <= NPU_HALF_ROWS && NPU_ZIGZAG_ROWS * NPU_ZIGZAG_TILES <= NPU_L0C_DEPTH)

/* True if the unrolled step of this block is longer than the I-cache that the build names. */
#ifdef NPU_GEMM_ICACHE_WORDS
#define NPU_OUTGROWS_ICACHE(height, tiles)                                                         \
    (2 * (height) + 11 * (tiles) + 11 > NPU_GEMM_ICACHE_WORDS)
#else
#define NPU_OUTGROWS_ICACHE(height, tiles) false
#endif

/* The fewest cycles from a write or a read to the next request, and the time that a TMUL takes. */
#define NPU_BUS_SPACING 3
#define NPU_READ_SPACING 4
#define NPU_TMUL_BUSY_CYCLES(rows) ((rows) + 8)

/* Far more than any command takes, even on hardware that is much slower than the course's. */
#define NPU_MAX_POLLS 100000

/* The compiler may not move a volatile load, so each stays next to the store that it feeds. */
typedef const volatile npu_word_t npu_source_t;

/* An assignment that the compiler must leave where it stands. */
#define NPU_SET_HERE(variable, value)                                                              \
    do {                                                                                           \
        __asm__ volatile("" : "+r"(variable) : : "memory");                                        \
        (variable) = (value);                                                                      \
        __asm__ volatile("" : "+r"(variable) : : "memory");                                        \
    } while (0)

/* False if the NPU stays busy. */
NPU_INLINE bool npu_gemm_wait(void)
{
    for (int polls = NPU_MAX_POLLS; npu_bus_read(NPU_REG_STATUS) & NPU_STATUS_BUSY; polls--) {
        if (polls == 0)
            return false;
    }
    return true;
}

/* Hardware with other timing gets a real wait wherever a loop relies on the bus's spacing. */
NPU_INLINE bool npu_gemm_engines_free(void)
{
#ifdef NPU_GEMM_POLL
    return npu_gemm_wait();
#else
    return true;
#endif
}

/* Of some rows of L0A, as many as L0C holds too. */
NPU_INLINE int npu_gemm_fit_l0c(int rows)
{
    return NPU_L0C_DEPTH < NPU_L0A_DEPTH ? npu_min(rows, NPU_L0C_DEPTH) : rows;
}

/* How many cycles too early an LDTILE could be, with this many writes between a TMUL and it. */
NPU_INLINE int npu_gemm_cycles_early(int rows, int writes)
{
    return NPU_TMUL_BUSY_CYCLES(rows) + 1 - NPU_BUS_SPACING * (writes + 1);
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

NPU_INLINE bool npu_gemm_c_plain(const npu_gemm_t *gemm)
{
    return !(gemm->flags & (NPU_GEMM_ACCUMULATE | NPU_GEMM_C_TRANSPOSED));
}

/* npu_gemm_plan.c */

typedef struct npu_shape npu_shape_t;

typedef struct {
    const npu_shape_t *shape; /* of a panel, or NULL to keep all the steps of a panel in L0A */
    bool pack_a;              /* one panel at a time, into scratch memory */
    bool pack_b;              /* all of it, into scratch memory */
    bool zigzag;              /* copy B once more, in the order of npu_gemm_pack_zigzag() */
    size_t scratch;           /* bytes of scratch memory needed */
    uint64_t cycles;
} npu_plan_t;

/* The cheapest plan that fits in `scratch` bytes. If none does, its cycles are UINT64_MAX. */
npu_plan_t npu_gemm_plan(const npu_gemm_t *gemm, size_t scratch);

/* npu_gemm_block.c */

typedef struct {
    const npu_gemm_t *gemm;
    const int8_t *a;        /* the panel's first word */
    const int8_t *a_second; /* that of step 1, or of step 0 if there is no other */
    const int8_t *a_end;    /* where a step after the last would be */
    ptrdiff_t a_row;        /* bytes from row to row */
    ptrdiff_t a_step;       /* bytes from step to step */
    ptrdiff_t a_size;       /* a_step times the number of steps */
    ptrdiff_t b_row;
    int first, rows;              /* the rows whose results are wanted */
    uintptr_t l0c_first, l0c_end; /* and their addresses, in the first tile */
    ptrdiff_t c_row;              /* bytes from row to row, or 0 if C is not plain */

    /* Each block moves these on. */
    const int8_t *b;
    int32_t *c;
    int columns;   /* that are left */
    unsigned half; /* the first row of the half of L0A that holds step 0 */
} npu_panel_t;

/* Sums and stores blocks of one size, while enough tiles are left. False if the NPU stays busy. */
typedef bool npu_block_fn(npu_panel_t *panel);

npu_block_fn npu_gemm_zigzag_blocks;

typedef struct {
    int tiles;
    npu_block_fn *packed; /* for a panel whose rows are consecutive words */
    npu_block_fn *in_place;
} npu_block_t;

struct npu_shape {
    int height;
    npu_block_t blocks[NPU_DEEP_L0C ? 4 : 3]; /* from the widest down to one tile */
};

/* The panels that there are inner loops for, from the shortest to one of NPU_MAX_HEIGHT. */
extern const npu_shape_t npu_gemm_shapes[];

/* The shortest panel with at least the given number of rows, or else the tallest. */
NPU_INLINE const npu_shape_t *npu_gemm_shape_for(int rows)
{
    const npu_shape_t *shape = npu_gemm_shapes;

    while (shape->height < npu_min(rows, NPU_MAX_HEIGHT))
        shape++;
    return shape;
}

/* Rows of L0C from one tile of a block to the next. */
#define NPU_TILE_PITCH(tiles) NPU_MIN(NPU_L0C_DEPTH / (tiles), 32)

/* npu_gemm_blocked.c and npu_gemm_resident.c: the two strategies. False if the NPU stays busy. */

bool npu_gemm_blocked(const npu_gemm_t *gemm, const npu_plan_t *plan, npu_word_t *scratch);
bool npu_gemm_resident(const npu_gemm_t *gemm);

/* npu_gemm_thin.c: for at most NPU_THIN_ROWS rows. They ignore the flags about A and B. */

#define NPU_THIN_ROWS 4

bool npu_gemm_narrow(const npu_gemm_t *gemm);  /* N < 4 <= K */
bool npu_gemm_shallow(const npu_gemm_t *gemm); /* M = 1, K < 4, and a plain C */

/* npu_gemm_pack.c */

/* Packs the given rows of A, with `pitch` words from one step to the next. */
void npu_gemm_pack_panel(npu_word_t *packed, int pitch, const int8_t *a, int lda, int rows, int k);

/* Copies the whole blocks of an aligned B in the order that they are sent: block by block, then
 * step by step, with the tiles of every second step from right to left. */
void npu_gemm_pack_zigzag(npu_word_t *packed, const int8_t *b, ptrdiff_t b_row, int blocks,
                          int steps);

/* npu_gemm_store.c */

#define NPU_L0C_ROW(row) NPU_L0C_DATA(4 * (row))
#define NPU_L0C_ROW_BYTES 16

/* The compiler may not gather these stores, so each fills the gap after its own read. */
typedef volatile int32_t npu_result_t;

/* The plain case: a constant number of columns of a block, from the rows at from..end of L0C. */
NPU_INLINE void npu_gemm_copy_out(npu_result_t *c, ptrdiff_t c_row, uintptr_t from, uintptr_t end,
                                  const int columns, const int tiles)
{
    do {
#pragma GCC unroll 16
        for (int j = 0; j < columns; j++) {
            uintptr_t tile = from + NPU_L0C_ROW_BYTES * NPU_TILE_PITCH(tiles) * (j / 4);

            c[j] = (int32_t)npu_bus_read(tile + 4 * (j % 4));
        }
        from += NPU_L0C_ROW_BYTES;
        c = (npu_result_t *)((uintptr_t)c + c_row);
    } while (from != end);
}

/* Moves results from L0C, starting at `l0c_row`, to the corner `c`. */
void npu_gemm_store_tile(const npu_gemm_t *gemm, int32_t *c, int l0c_row, int rows, int columns);

/* Each waits for the panel's next block, and moves it to C. False if the NPU stays busy. */
bool npu_gemm_store_1_tile(npu_panel_t *panel);
bool npu_gemm_store_2_tiles(npu_panel_t *panel);
bool npu_gemm_store_3_tiles(npu_panel_t *panel);
bool npu_gemm_store_4_tiles(npu_panel_t *panel);
bool npu_gemm_store_8_tiles(npu_panel_t *panel); /* only with a deep L0C */

#endif
