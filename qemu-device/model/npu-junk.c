/*
 * Remembers why a row of L0C is unknown.  No value depends on this.
 *
 * SPDX-License-Identifier: MIT
 */

#include "npu-engines.h"

static NpuJunk junk_of_tmul(const NpuTmul *tmul, NpuJunkCause cause,
                            unsigned lanes)
{
    return (NpuJunk) {
        .cause = cause, .lanes = lanes, .start = tmul->start,
        .a_base = tmul->a_base, .c_base = tmul->c_base, .rows = tmul->rows,
        .acc = tmul->acc,
    };
}

/* The cause of the unknown lanes in the sums of the TMUL's row @i. */
static NpuJunk junk_of_operands(const NpuCore *npu, unsigned i)
{
    const NpuTmul *tmul = &npu->tmul;
    NpuJunk junk = junk_of_tmul(tmul, NPU_JUNK_UNRECORDED,
                                ~tmul->sums[i].known & NPU_ALL_LANES);

    if (!tmul->inputs[i].known) {
        junk.cause = NPU_JUNK_L0A;
        junk.source_row = npu_wrap(tmul->a_base + i, npu->depths.l0a);
    } else if (npu->weights_origin == NPU_WEIGHTS_RESET) {
        junk.cause = NPU_JUNK_WEIGHTS;
    } else if (npu->weights_origin == NPU_WEIGHTS_LDTILE &&
               npu->ldtile.start + NPU_LDTILE_CYCLES < tmul->start) {
        for (int k = NPU_ARRAY_SIZE - 1; k >= 0; k--) {
            if (!npu->weights[k].known && npu_element(tmul->inputs[i], k)) {
                junk.cause = NPU_JUNK_L0B;
                junk.source_row = npu_wrap(npu->ldtile.b_base + k,
                                           npu->depths.l0b);
                junk.ldtile_start = npu->ldtile.start;
            }
        }
    }
    return junk;
}

void npu_note_junk(NpuCore *npu, unsigned i)
{
    const NpuTmul *tmul = &npu->tmul;
    unsigned row = npu_wrap(tmul->c_base + i, npu->depths.l0c);

    if (!tmul->acc || npu->l0c[row].known == NPU_ALL_LANES) {
        npu->junk[row] = junk_of_operands(npu, i);
    } else if (npu->junk[row].cause == NPU_JUNK_NEVER_WRITTEN) {
        npu->junk[row] = junk_of_tmul(tmul, NPU_JUNK_ACC, NPU_ALL_LANES);
    }
}

void npu_note_cut_short(NpuCore *npu, unsigned row)
{
    npu->junk[row] = junk_of_tmul(&npu->tmul, NPU_JUNK_CUT_SHORT,
                                  NPU_ALL_LANES);
}

void npu_forget_junk(NpuCore *npu)
{
    for (unsigned row = 0; row < npu->depths.l0c; row++) {
        npu->junk[row] = (NpuJunk) { .cause = NPU_JUNK_UNRECORDED };
    }
    npu->weights_origin = NPU_WEIGHTS_UNRECORDED;
}
