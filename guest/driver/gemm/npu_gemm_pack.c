/* SPDX-License-Identifier: MIT
 *
 * Packing: copying an operand into aligned words, padded with zeros, in the order that the inner
 * loop wants. npu_gemm.h describes the two layouts.
 */
#include "npu_gemm_internal.h"

/* A panel may read this far past a packed A. It is the same at every depth, as the layout is. */
#define SPARE_WORDS 32
_Static_assert(NPU_MAX_HEIGHT <= SPARE_WORDS, "the tallest panel must stay inside a packed A");

/* Copies the whole words of one row, which may start at any address. */
NPU_INLINE void pack_row(npu_word_t *to, ptrdiff_t pitch, const int8_t *row, int words)
{
    int lead = (int)(-(uintptr_t)row & 3); /* bytes before the first aligned word */
    const npu_word_t *from = (const npu_word_t *)(row + lead);
    const npu_word_t *end = from + words - (lead != 0);

    if (lead == 0) {
#pragma GCC unroll 4
        for (; from != end; to += pitch)
            *to = *from++;
        return;
    }
    /* Each word is the top of one aligned word and the bottom of the next. The last is gathered,
     * so that nothing past the row is read. */
    uint32_t carried = npu_gather(row, lead);
#pragma GCC unroll 4
    for (; from != end; to += pitch) {
        uint32_t word = *from++;

        *to = carried | word << 8 * lead;
        carried = word >> (32 - 8 * lead);
    }
    *to = carried | npu_gather((const int8_t *)end, 4 - lead) << 8 * lead;
}

NPU_INLINE void gather_column(npu_word_t *to, ptrdiff_t pitch, const int8_t *from, ptrdiff_t stride,
                              int rows, const int count)
{
#pragma GCC unroll 2
    for (; rows > 0; rows--, to += pitch, from += stride) {
        /* Storing bytes is cheaper than shifting them together. */
        int8_t *bytes = (int8_t *)to;

        if (count < 4)
            *to = (uint8_t)from[0];
#pragma GCC unroll 4
        for (int i = count < 4; i < count; i++)
            bytes[i] = from[i];
    }
}

/* Copies one word from each row, of which only `count` elements exist. */
static void pack_column(npu_word_t *to, ptrdiff_t pitch, const int8_t *from, ptrdiff_t stride,
                        int rows, int count)
{
    if (count >= 4 && npu_rows_aligned(from, stride)) {
#pragma GCC unroll 4
        for (; rows > 0; rows--, to += pitch, from += stride)
            *to = *(const npu_word_t *)from;
    } else if (count >= 4) {
        gather_column(to, pitch, from, stride, rows, 4);
    } else if (count == 3) {
        gather_column(to, pitch, from, stride, rows, 3);
    } else if (count == 2) {
        gather_column(to, pitch, from, stride, rows, 2);
    } else {
        gather_column(to, pitch, from, stride, rows, 1);
    }
}

/* Word w of row i goes to to[i * row_pitch + w * word_pitch]. */
NPU_INLINE void pack(npu_word_t *to, ptrdiff_t row_pitch, ptrdiff_t word_pitch, const int8_t *from,
                     ptrdiff_t stride, int rows, int columns)
{
    enum {
        SHORT_ROW_WORDS = 8 /* up to here, starting a row costs more than pack_row() saves */
    };
    const int words = columns / 4;

    if (words > SHORT_ROW_WORDS) {
        for (int i = 0; i < rows; i++)
            pack_row(to + i * row_pitch, word_pitch, from + i * stride, words);
        to += words * word_pitch;
        from += 4 * words;
        columns -= 4 * words;
    }
    for (; columns > 0; columns -= 4, to += word_pitch, from += 4)
        pack_column(to, row_pitch, from, stride, rows, columns);
}

/* Copies `words` aligned words of each row, where `words` is a multiple of 4. */
NPU_INLINE void pack_strip(npu_word_t *to, ptrdiff_t pitch, const int8_t *a, ptrdiff_t lda,
                           int rows, const int words)
{
    const npu_word_t *end = to + rows;

    do {
        const npu_word_t *from = (const npu_word_t *)a;

#pragma GCC unroll 4
        for (int w = 0; w < words; w += 4) {
            /* A pipeline stalls if a store directly follows the load of its word. */
            uint32_t four[4] = {from[w], from[w + 1], from[w + 2], from[w + 3]};

#pragma GCC unroll 4
            for (int i = 0; i < 4; i++)
                to[(w + i) * pitch] = four[i];
        }
        a += lda;
    } while (++to != end);
}

/* Otherwise the compiler works out the final values with multiplications, which rv32i lacks. */
NPU_INLINE void next_strip(npu_word_t **to, int pitch, const int8_t **a, int *k, const int words)
{
    NPU_SET_HERE(*to, *to + words * pitch);
    NPU_SET_HERE(*a, *a + 4 * words);
    NPU_SET_HERE(*k, *k - 4 * words);
}

static __attribute__((noinline)) void pack_any_rows(npu_word_t *to, int pitch, const int8_t *a,
                                                    int lda, int rows, int k)
{
    pack(to, 1, pitch, a, lda, rows, k);
}

NPU_INLINE void pack_aligned_rows(npu_word_t *to, int pitch, const int8_t *a, int lda, int rows,
                                  int k, const bool wide)
{
    while (wide && k >= 64) {
        pack_strip(to, pitch, a, lda, rows, 16);
        next_strip(&to, pitch, &a, &k, 16);
    }
    while (k >= 16) {
        pack_strip(to, pitch, a, lda, rows, 4);
        next_strip(&to, pitch, &a, &k, 4);
    }
    if (k > 0)
        pack_any_rows(to, pitch, a, lda, rows, k);
}

void npu_gemm_pack_panel(npu_word_t *packed, int pitch, const int8_t *a, int lda, int rows, int k)
{
    /* With the usual heights as constants, a word takes only its load and its store. */
    if (!npu_rows_aligned(a, lda) || rows == 0 || k < 16)
        pack_any_rows(packed, pitch, a, lda, rows, k);
    else if (pitch == 16)
        pack_aligned_rows(packed, 16, a, lda, rows, k, true);
    else if (pitch == 21)
        pack_aligned_rows(packed, 21, a, lda, rows, k, true);
    else if (NPU_DEEP_L0C && pitch == 32)
        pack_aligned_rows(packed, 32, a, lda, rows, k, true);
    else
        pack_aligned_rows(packed, pitch, a, lda, rows, k, false);
}

static void pack_transposed(npu_word_t *packed, int pitch, const npu_gemm_t *gemm)
{
    const int k = gemm->k;
    const int8_t *column = gemm->b;

    for (int p = 0; p < k; p++)
        packed[p * pitch + pitch - 1] = 0;
    for (int j = 0; j < gemm->n; j++, column += gemm->ldb) {
        int8_t *to = (int8_t *)packed + j;

#pragma GCC unroll 8
        for (int p = 0; p < k; p++, to += 4 * pitch)
            *to = column[p];
    }
}

void npu_gemm_pack_zigzag(npu_word_t *packed, const int8_t *b, ptrdiff_t b_row, int blocks,
                          int steps)
{
    enum {
        LAST = NPU_ZIGZAG_TILES - 1
    };
    _Static_assert(NPU_ZIGZAG_TILES == 3, "only the two outer tiles change places");

    for (; blocks > 0; blocks--, b += 4 * NPU_ZIGZAG_TILES) {
        const int8_t *row = b;
        npu_word_t *end = packed + 4 * NPU_ZIGZAG_TILES * steps;

        for (int turn = 0; packed != end; packed += 4 * NPU_ZIGZAG_TILES, turn ^= 4 * LAST) {
            npu_word_t *left = packed + turn;
            npu_word_t *right = packed + (turn ^ 4 * LAST);

#pragma GCC unroll 4
            for (int k = 0; k < 4; k++, row += b_row) {
                const npu_word_t *words = (const npu_word_t *)row;
                uint32_t first = words[0], middle = words[1], last = words[LAST];

                left[k] = first;
                packed[4 + k] = middle;
                right[k] = last;
            }
        }
    }
}

size_t npu_gemm_packed_a_size(int m, int k)
{
    return 4 * ((size_t)m * npu_words(k) + SPARE_WORDS);
}

size_t npu_gemm_packed_b_size(int n, int k)
{
    return 16 * (size_t)npu_words(n) * npu_words(k);
}

void npu_gemm_pack_a(const npu_gemm_t *gemm, void *packed)
{
    npu_word_t *spare = (npu_word_t *)packed + (ptrdiff_t)gemm->m * npu_words(gemm->k);

    npu_gemm_pack_panel(packed, gemm->m, gemm->a, gemm->lda, gemm->m, gemm->k);
    for (int i = 0; i < SPARE_WORDS; i++)
        spare[i] = 0;
}

void npu_gemm_pack_b(const npu_gemm_t *gemm, void *packed)
{
    int pitch = npu_words(gemm->n);
    npu_word_t *padding = (npu_word_t *)packed + (ptrdiff_t)gemm->k * pitch;
    npu_word_t *end = (npu_word_t *)packed + npu_gemm_packed_b_size(gemm->n, gemm->k) / 4;

    if (pitch == 0)
        return;
    if (gemm->flags & NPU_GEMM_B_TRANSPOSED)
        pack_transposed(packed, pitch, gemm);
    else
        pack(packed, pitch, 1, gemm->b, gemm->ldb, gemm->k, gemm->n);
    while (padding != end)
        *padding++ = 0;
}
