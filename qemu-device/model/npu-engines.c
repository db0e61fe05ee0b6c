/*
 * The LDTILE and TMUL engines.
 *
 * There are two ways to run a TMUL.  step() follows the hardware one cycle at
 * a time and is the definition.  compute_whole() takes the short cut that is
 * right while nothing changes the operands under the command.
 *
 * SPDX-License-Identifier: MIT
 */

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

    for (int k = 0; k < NPU_LANES; k++) {
        for (int j = 0; j < NPU_LANES; j++) {
            int i = age - NPU_ARRAY_DELAY - k - j;

            if (i >= 0 && i < tmul->rows) {
                multiply(&tmul->sums[i], tmul->inputs[i], npu->weights[k],
                         k, j);
            }
        }
    }
}

/* Writes to L0C the rows that are due before @cycle. */
static void land_rows(NpuCore *npu, uint64_t cycle)
{
    NpuTmul *tmul = &npu->tmul;
    unsigned i = tmul->landed;

    for (; i < tmul->rows && tmul->start + NPU_LAND_DELAY + i < cycle; i++) {
        NpuSums *row = &npu->l0c[(tmul->c_base + i) % NPU_ROWS];
        NpuSums sums = tmul->sums[i];

        /* Only this engine writes L0C, so the old row is still as it read. */
        if (tmul->acc) {
            for (unsigned j = 0; j < NPU_LANES; j++) {
                sums.lane[j] += row->lane[j];
            }
            sums.known &= row->known;
        }
        *row = sums;
    }
    tmul->landed = i;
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
        tmul->inputs[i] = npu->l0a[(tmul->a_base + i) % NPU_ROWS];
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
        for (unsigned k = NPU_LANES - 1; k > 0; k--) {
            npu->weights[k] = npu->weights[k - 1];
        }
        npu->weights[0] = ldtile->fetched;
    }
    if (r < NPU_LANES) {
        /* The last row goes in first, as it has the farthest to move. */
        ldtile->fetched =
            npu->l0b[(ldtile->b_base + NPU_LANES - 1 - r) % NPU_LANES];
    }
}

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

void npu_advance(NpuCore *npu, uint64_t cycle)
{
    if (npu->tmul.active && npu->tmul.whole) {
        land_rows(npu, cycle);
    } else {
        while (npu->cycle < cycle && (npu->ldtile.active || npu->tmul.active)) {
            step(npu);
        }
    }
    if (npu->cycle < cycle) {
        npu->cycle = cycle;
    }
}

static void compute_whole(NpuCore *npu)
{
    NpuTmul *tmul = &npu->tmul;

    for (unsigned i = 0; i < tmul->rows; i++) {
        tmul->inputs[i] = npu->l0a[(tmul->a_base + i) % NPU_ROWS];
        tmul->sums[i] = empty_sums;
        for (unsigned k = 0; k < NPU_LANES; k++) {
            for (unsigned j = 0; j < NPU_LANES; j++) {
                multiply(&tmul->sums[i], tmul->inputs[i], npu->weights[k],
                         k, j);
            }
        }
    }
}

void npu_disturb_tmul(NpuCore *npu)
{
    NpuTmul *tmul = &npu->tmul;

    if (!tmul->active || !tmul->whole) {
        return;
    }
    /* Redo only the products that the array has really made by now. */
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
        npu_disturb_tmul(npu);
        npu->ldtile.active = true;
        npu->ldtile.start = npu->cycle - 1;
        npu->ldtile.b_base = npu->b_base;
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
