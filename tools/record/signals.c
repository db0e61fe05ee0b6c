/* SPDX-License-Identifier: MIT */
#include <string.h>

#include "signals.h"

static void copy_rows(uint32_t *words, uint32_t *known, const NpuRow *rows, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        words[i] = rows[i].word;
        known[i] = rows[i].known ? NPU_ALL_LANES : 0;
    }
}

/* The row, plus one, that the TMUL uses now in a buffer of `depth` rows; 0 for none. The TMUL
 * reaches that buffer `delay` cycles after it starts. */
static uint32_t tmul_row(const NpuCore *npu, unsigned base, unsigned depth, unsigned delay)
{
    uint64_t i = npu->cycle - npu->tmul.start - delay;

    return npu->tmul.active && i < npu->tmul.rows ? npu_wrap(base + i, depth) + 1 : 0;
}

void signals_before_cycle(signals_t *s, const NpuCore *npu)
{
    unsigned busy = npu_busy_engines(npu, npu->cycle);
    uint64_t age = busy & NPU_LDTILE ? npu->cycle - npu->ldtile.start : 0;

    s->a_base[0] = npu->a_base;
    s->b_base[0] = npu->b_base;
    s->c_base[0] = npu->c_base;
    s->m_rows[0] = npu->m_rows;
    s->done[0] = npu->done;
    s->ldtile_busy[0] = !!(busy & NPU_LDTILE);
    s->tmul_busy[0] = !!(busy & NPU_TMUL);
    copy_rows(s->weights, s->weights_known, npu->weights, NPU_ARRAY_SIZE);
    copy_rows(s->l0b, s->l0b_known, npu->l0b, npu->depths.l0b);
    copy_rows(s->l0a, s->l0a_known, npu->l0a, npu->depths.l0a);
    for (unsigned i = 0; i < npu->depths.l0c; i++) {
        memcpy(&s->l0c[NPU_ARRAY_SIZE * i], npu->l0c[i].lane, sizeof npu->l0c[i].lane);
        s->l0c_known[i] = npu->l0c[i].known;
    }

    s->l0a_reading[0] = tmul_row(npu, npu->tmul.a_base, npu->depths.l0a, NPU_FETCH_DELAY);
    s->l0c_writing[0] = tmul_row(npu, npu->tmul.c_base, npu->depths.l0c, NPU_LAND_DELAY);
    s->l0b_reading[0] =
        age - NPU_FETCH_DELAY < NPU_ARRAY_SIZE
            ? npu_wrap(npu->ldtile.b_base + NPU_ARRAY_SIZE - age, npu->depths.l0b) + 1
            : 0;
    s->shifting[0] = age >= NPU_ARRAY_DELAY;
    s->shifting_in[0] = s->shifting[0] ? npu->ldtile.fetched.word : 0;
}

void signals_after_cycle(signals_t *s, const NpuCore *npu)
{
    const NpuTmul *tmul = &npu->tmul;

    for (unsigned k = 0; k < NPU_ARRAY_SIZE; k++) {
        for (unsigned j = 0; j < NPU_ARRAY_SIZE; j++) {
            uint64_t i = npu->cycle - 1 - tmul->start - NPU_ARRAY_DELAY - k - j;
            uint32_t *cell = &s->cell[NPU_ARRAY_SIZE * k + j];

            *cell = 0;
            if (tmul->active && i < tmul->rows)
                *cell = (uint8_t)npu_element(tmul->inputs[i], k) | (uint32_t)i << 8 |
                        (tmul->sums[i].lane[j] + CELL_SUM_BIAS) << CELL_SUM_SHIFT;
        }
    }
}
