/* SPDX-License-Identifier: MIT */
#include "products.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "events.h"
#include "flow/npu-blocks.h"

enum {
    MOST_SIZE = 256
};

typedef struct {
    size_t size, filled;
    int8_t data[MOST_SIZE * MOST_SIZE];
    char hex[2 * MOST_SIZE * MOST_SIZE];
} operand_t;

static int m, n, k;
static operand_t a, b;
static NpuBlocks blocks;
static bool following; /* both operands have arrived */

static bool fits(int size)
{
    return size > 0 && size <= MOST_SIZE;
}

static bool begin_product(uint64_t cycle, const char *sizes)
{
    int new_m, new_n, new_k;

    if (sscanf(sizes, "%9d %9d %9d", &new_m, &new_n, &new_k) != 3)
        return false;
    m = new_m;
    n = new_n;
    k = new_k;
    npu_blocks_free(&blocks);
    following = false;
    a.filled = b.filled = a.size = b.size = 0;
    if (fits(m) && fits(n) && fits(k)) {
        a.size = (size_t)m * k;
        b.size = (size_t)k * n;
    }
    send_event("product",
               json_pack("{s:I, s:i, s:i, s:i}", "cycle", cycle, "m", m, "n", n, "k", k));
    return true;
}

static void add_elements(operand_t *operand, const char *hex, NpuDepths depths)
{
    size_t count = strspn(hex, "0123456789abcdefABCDEF") / 2;

    if (!count || count > operand->size - operand->filled)
        return;
    memcpy(operand->hex + 2 * operand->filled, hex, 2 * count);
    for (size_t i = 0; i < count; i++)
        sscanf(hex + 2 * i, "%2" SCNx8, (uint8_t *)&operand->data[operand->filled++]);
    if (a.filled == a.size && b.filled == b.size) {
        following = npu_blocks_init(&blocks, depths, (NpuMatrix){'A', a.data, m, k, false},
                                    (NpuMatrix){'B', b.data, k, n, false});
        send_event("operands",
                   json_pack("{s:s%, s:s%}", "a", a.hex, 2 * a.size, "b", b.hex, 2 * b.size));
    }
}

bool products_take_note(const char *note, NpuDepths depths)
{
    uint64_t cycle;
    char word[16];
    int rest;

    if (sscanf(note, "%18" SCNu64 " %15s %n", &cycle, word, &rest) != 2)
        return false;
    if (strcmp(word, "matrices") == 0)
        return begin_product(cycle, note + rest);
    if (strcmp(word, "a") != 0 && strcmp(word, "b") != 0)
        return false;
    add_elements(word[0] == 'a' ? &a : &b, note + rest, depths);
    return true;
}

void products_write(const NpuCore *npu, uint32_t offset)
{
    npu_blocks_write(&blocks, npu, offset);
}

void products_ldtile(void)
{
    npu_blocks_ldtile(&blocks);
}

void products_tmul(const NpuCore *npu, json_t *event)
{
    const NpuTmul *started = &npu->tmul;
    NpuBlocksTmul tmul = {.a_base = started->a_base,
                          .c_base = started->c_base,
                          .rows = started->rows,
                          .acc = started->acc};
    json_t *a_rows;

    for (unsigned i = 0; i < NPU_ARRAY_SIZE; i++)
        tmul.weights[i] = npu->weights[i].word;
    for (unsigned i = 0; i < tmul.rows; i++)
        tmul.inputs[i] = npu->l0a[npu_wrap(tmul.a_base + i, npu->depths.l0a)].word;
    if (!following || !npu_blocks_tmul(&blocks, &tmul))
        return;
    a_rows = json_array();
    for (unsigned i = 0; i < tmul.rows; i++) {
        NpuOrigin sum = blocks.l0c[npu_wrap(tmul.c_base + i, npu->depths.l0c)];

        json_array_append_new(a_rows, sum.known ? json_integer(sum.row) : json_null());
    }
    json_object_update_new(event, json_pack("{s:i, s:i, s:o, s:b}", "step", blocks.weights.row,
                                            "tile", blocks.weights.block, "a_rows", a_rows,
                                            "guessed", blocks.guessed));
}
