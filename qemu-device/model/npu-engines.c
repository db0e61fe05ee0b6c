/*
 * The LDTILE and TMUL engines.
 *
 * There are two ways to run a command.  step() follows the hardware one cycle
 * at a time and is the definition.  load_whole() and compute_whole() are a
 * fast path, which is valid while the operands do not change.
 *
 * SPDX-License-Identifier: MIT
 */

#include <string.h>

#include "npu-engines.h"

static const NpuSums empty_sums = { .known = NPU_ALL_LANES };

/* Cell (k, j) of the array adds its product to the sum passing through it. */
static void multiply(NpuSums *sums, NpuRow input, NpuRow weights,
                     unsigned k, unsigned j)
{
    int a = npu_element(input, k);
    int w = npu_element(weights, j);
    bool known_zero = (input.known && a == 0) || (weights.known && w == 0);

    sums->lane[j] += (uint32_t)(a * w);
    if (!(input.known && weights.known) && !known_zero) {
        sums->known &= ~(1u << j);
    }
}

/* One cycle of the array, @age cycles after the TMUL was accepted. */
static void step_array(NpuCore *npu, int age)
{
    NpuTmul *tmul = &npu->tmul;

    for (int k = 0; k < NPU_ARRAY_SIZE; k++) {
        for (int j = 0; j < NPU_ARRAY_SIZE; j++) {
            int i = age - NPU_ARRAY_DELAY - k - j;

            if (i >= 0 && i < tmul->rows) {
                multiply(&tmul->sums[i], tmul->inputs[i], npu->weights[k],
                         k, j);
            }
        }
    }
}

/* Through a copy, the compiler adds all four lanes in one instruction. */
static void add_sums(NpuSums *row, const NpuSums *sums)
{
    uint32_t total[NPU_ARRAY_SIZE];

    for (unsigned j = 0; j < NPU_ARRAY_SIZE; j++) {
        total[j] = row->lane[j] + sums->lane[j];
    }
    memcpy(row->lane, total, sizeof(total));
    row->known &= sums->known;
}

/* Writes to L0C the rows that are due before @cycle. */
static void land_rows(NpuCore *npu, uint64_t cycle)
{
    NpuTmul *tmul = &npu->tmul;
    uint64_t first = tmul->start + NPU_LAND_DELAY;
    uint64_t due = cycle > first ? cycle - first : 0;
    unsigned end = due < tmul->rows ? (unsigned)due : tmul->rows;
    unsigned c_base = tmul->c_base;
    unsigned depth = npu->depths.l0c;
    bool acc = tmul->acc;

    for (unsigned i = tmul->landed; i < end; i++) {
        NpuSums *row = &npu->l0c[npu_wrap(c_base + i, depth)];

        if (tmul->sums[i].known != NPU_ALL_LANES ||
            (acc && row->known != NPU_ALL_LANES)) {
            npu_note_junk(npu, i);
        }
        /* Only this engine writes L0C, so the old row has not changed. */
        if (acc) {
            add_sums(row, &tmul->sums[i]);
        } else {
            *row = tmul->sums[i];
        }
    }
    if (tmul->landed < end) {
        tmul->landed = end;
    }
    if (npu_tmul_last_busy(npu) + 1 < cycle) {
        tmul->active = false;
        npu->done = true;
    }
}

static void step_tmul(NpuCore *npu)
{
    NpuTmul *tmul = &npu->tmul;
    int age = (int)(npu->cycle - tmul->start);
    int i = age - NPU_FETCH_DELAY;

    step_array(npu, age);
    if (i < tmul->rows) {
        tmul->inputs[i] = npu->l0a[npu_wrap(tmul->a_base + i, npu->depths.l0a)];
        tmul->sums[i] = empty_sums;
    }
    land_rows(npu, npu->cycle + 1);
}

static void step_ldtile(NpuCore *npu)
{
    NpuLdtile *ldtile = &npu->ldtile;
    unsigned age = (unsigned)(npu->cycle - ldtile->start);
    unsigned r = age - NPU_FETCH_DELAY;

    if (age > NPU_LDTILE_CYCLES) {
        ldtile->active = false;
        npu->done = true;
        return;
    }
    if (age >= NPU_ARRAY_DELAY) {
        for (unsigned k = NPU_ARRAY_SIZE - 1; k > 0; k--) {
            npu->weights[k] = npu->weights[k - 1];
        }
        npu->weights[0] = ldtile->fetched;
    }
    if (r < NPU_ARRAY_SIZE) {
        /* The last row goes in first, as it has the farthest to move. */
        unsigned row = ldtile->b_base + NPU_ARRAY_SIZE - 1 - r;

        ldtile->fetched = npu->l0b[npu_wrap(row, npu->depths.l0b)];
    }
}

NPU_NOT_INLINED
static void step(NpuCore *npu)
{
    /* TMUL goes first: it must see the weights before this cycle's shift. */
    if (npu->tmul.active) {
        step_tmul(npu);
    }
    if (npu->ldtile.active) {
        step_ldtile(npu);
    }
    npu->cycle++;
}

/* Will a whole LDTILE run between now and @cycle, with no TMUL running? */
static bool ldtile_fits(const NpuCore *npu, uint64_t cycle)
{
    return npu->ldtile.active && !npu->tmul.active && !npu->always_step &&
           npu->cycle == npu->ldtile.start + 1 &&
           cycle > npu_ldtile_last_busy(npu) + 1;
}

static void load_whole(NpuCore *npu)
{
    unsigned b_base = npu->ldtile.b_base;

    for (unsigned k = 0; k < NPU_ARRAY_SIZE; k++) {
        npu->weights[k] = npu->l0b[npu_wrap(b_base + k, npu->depths.l0b)];
    }
    npu->ldtile.active = false;
    npu->done = true;
}

void npu_advance(NpuCore *npu, uint64_t cycle)
{
    if (npu->tmul.active && npu->tmul.whole) {
        land_rows(npu, cycle);
    } else if (ldtile_fits(npu, cycle)) {
        load_whole(npu);
    } else {
        while (npu->cycle < cycle && (npu->ldtile.active || npu->tmul.active)) {
            step(npu);
        }
    }
    if (npu->cycle < cycle) {
        npu->cycle = cycle;
    }
}

NPU_NOT_INLINED
static void compute_with_unknowns(NpuCore *npu, unsigned i)
{
    NpuTmul *tmul = &npu->tmul;

    tmul->sums[i] = empty_sums;
    for (unsigned k = 0; k < NPU_ARRAY_SIZE; k++) {
        for (unsigned j = 0; j < NPU_ARRAY_SIZE; j++) {
            multiply(&tmul->sums[i], tmul->inputs[i], npu->weights[k], k, j);
        }
    }
}

/*
 * This uses floats because every host has SIMD multiplication for them.  The
 * results are exact, because no sum here is larger than 2^16.
 */
static void compute_whole(NpuCore *npu)
{
    NpuTmul *tmul = &npu->tmul;
    unsigned rows = tmul->rows;
    unsigned a_base = tmul->a_base;
    unsigned depth = npu->depths.l0a;
    float w[NPU_ARRAY_SIZE][NPU_ARRAY_SIZE];
    bool all_known = true;

    for (unsigned k = 0; k < NPU_ARRAY_SIZE; k++) {
        w[k][0] = npu_element(npu->weights[k], 0);
        w[k][1] = npu_element(npu->weights[k], 1);
        w[k][2] = npu_element(npu->weights[k], 2);
        w[k][3] = npu_element(npu->weights[k], 3);
        all_known &= npu->weights[k].known;
    }
    for (unsigned i = 0; i < rows; i++) {
        NpuRow input = npu->l0a[npu_wrap(a_base + i, depth)];
        float a0 = npu_element(input, 0), a1 = npu_element(input, 1);
        float a2 = npu_element(input, 2), a3 = npu_element(input, 3);
        NpuSums *sums = &tmul->sums[i];

        tmul->inputs[i] = input;
        for (unsigned j = 0; j < NPU_ARRAY_SIZE; j++) {
            sums->lane[j] = (int32_t)(a0 * w[0][j] + a1 * w[1][j] +
                                      a2 * w[2][j] + a3 * w[3][j]);
        }
        sums->known = NPU_ALL_LANES;
        all_known &= input.known;
    }
    for (unsigned i = 0; !all_known && i < rows; i++) {
        compute_with_unknowns(npu, i);
    }
}

void npu_switch_tmul_to_steps(NpuCore *npu)
{
    NpuTmul *tmul = &npu->tmul;

    if (!tmul->active || !tmul->whole) {
        return;
    }
    /* Recompute only the products that the array has made so far. */
    tmul->whole = false;
    for (unsigned i = 0; i < tmul->rows; i++) {
        tmul->sums[i] = empty_sums;
    }
    for (int age = 0; tmul->start + age < npu->cycle; age++) {
        step_array(npu, age);
    }
}

void npu_start_engines(NpuCore *npu, unsigned engines, bool acc)
{
    NpuTmul *tmul = &npu->tmul;

    if (engines & NPU_LDTILE) {
        npu_switch_tmul_to_steps(npu);
        npu->ldtile.active = true;
        npu->ldtile.start = npu->cycle - 1;
        npu->ldtile.b_base = npu->b_base;
        npu->weights_origin = NPU_WEIGHTS_LDTILE;
        npu->count.ldtile++;
    }
    if (engines & NPU_TMUL) {
        tmul->active = true;
        tmul->start = npu->cycle - 1;
        tmul->a_base = npu->a_base;
        tmul->c_base = npu->c_base;
        tmul->rows = npu->m_rows + 1;
        tmul->acc = acc;
        tmul->landed = 0;
        tmul->whole = !npu->ldtile.active && !npu->always_step;
        if (tmul->whole) {
            compute_whole(npu);
        }
        npu->count.tmul++;
        npu->count.tmul_rows += tmul->rows;
    }
}
