/*
 * The bus side of the NPU: registers, buffers and acknowledge timing.
 *
 * SPDX-License-Identifier: MIT
 */

#include "npu-core.h"
#include "npu-engines.h"

static inline uint32_t status_word(const NpuCore *npu)
{
    return (npu_busy_engines(npu, npu->cycle) ? NPU_BUSY : 0) |
           (npu->done ? NPU_DONE : 0);
}

static uint32_t result_word(const NpuCore *npu, uint32_t offset)
{
    return npu->l0c[npu_row_at(offset)].lane[npu_lane_at(offset)];
}

static uint32_t bytes_of(uint32_t word, uint32_t offset, unsigned size)
{
    return size == 4 ? word
                     : (word >> (8 * (offset % 4))) & npu_size_mask(size);
}

static uint32_t stored_word(const NpuCore *npu, uint32_t offset)
{
    if (npu_in_l0c(npu, offset)) {
        return result_word(npu, offset);
    }
    if (npu_in_l0a(npu, offset)) {
        return npu->l0a[npu_row_at(offset)].word;
    }
    if (npu_in_l0b(npu, offset)) {
        return npu->l0b[npu_row_at(offset)].word;
    }
    if (npu_is_parameter(offset)) {
        return npu_parameter(npu, offset);
    }
    return offset == NPU_STATUS ? status_word(npu) : 0;
}

uint32_t npu_peek(const NpuCore *npu, uint32_t offset, unsigned size)
{
    return bytes_of(stored_word(npu, offset & ~3u), offset, size);
}

static void write_register(NpuCore *npu, uint32_t offset, uint32_t word,
                           uint64_t cycle)
{
    unsigned accepted;

    switch (offset) {
    case NPU_CMD:
        accepted = word & ~npu_busy_engines(npu, cycle);
        npu_advance(npu, cycle + 1);
        npu_start_engines(npu, accepted, word & NPU_ACC);
        break;
    case NPU_STATUS:
        npu_advance(npu, cycle + 1);
        if (word & NPU_DONE) {
            npu->done = false;
        }
        break;
    case NPU_A_BASE:
        npu->a_base = word & npu_parameter_mask(npu, NPU_A_BASE);
        break;
    case NPU_B_BASE:
        npu->b_base = word & npu_parameter_mask(npu, NPU_B_BASE);
        break;
    case NPU_C_BASE:
        npu->c_base = word & npu_parameter_mask(npu, NPU_C_BASE);
        break;
    case NPU_M_ROWS:
        npu->m_rows = word & npu_parameter_mask(npu, NPU_M_ROWS);
        break;
    default:
        break;
    }
}

/*
 * An engine must not see a write in the cycle of that write.  So an engine
 * that the write could affect is first advanced past that cycle.  Any other
 * engine is advanced later, which is faster.
 */
static NpuReply bus_write(NpuCore *npu, const NpuAccess *access)
{
    uint32_t offset = access->offset & ~3u;
    uint64_t cycle = access->cycle;
    uint32_t word = npu_bus_word(npu, access);

    if (offset < NPU_L0A) {
        write_register(npu, offset, word, cycle);
    } else if (npu_in_l0a(npu, offset)) {
        unsigned row = npu_row_at(offset);

        if (!npu->tmul.whole || npu_l0a_pending(npu, row, cycle)) {
            npu_advance(npu, cycle + 1);
            npu_switch_tmul_to_steps(npu);
        }
        npu->l0a[row] = (NpuRow) { word, true };
    } else if (npu_in_l0b(npu, offset)) {
        if (npu->ldtile.active) {
            npu_advance(npu, cycle + 1);
        }
        npu->l0b[npu_row_at(offset)] = (NpuRow) { word, true };
    }
    npu->count.writes++;
    return (NpuReply) { .ack = cycle + 1 };
}

uint64_t npu_l0c_read_cycle(const NpuCore *npu, uint64_t cycle)
{
    const NpuTmul *tmul = &npu->tmul;
    uint64_t taken = tmul->start + NPU_ACC_DELAY;
    uint64_t released = taken + tmul->rows;

    if (tmul->active && tmul->acc && cycle >= taken && cycle < released) {
        return released;
    }
    return cycle;
}

NPU_NOT_INLINED
static NpuReply bus_read(NpuCore *npu, const NpuAccess *access)
{
    uint32_t offset = access->offset;
    NpuReply reply = { .ack = access->cycle + 2 };
    uint32_t word;

    if (offset == NPU_STATUS) {
        npu_advance(npu, access->cycle + 1);
        word = status_word(npu);
    } else if (npu_in_l0c(npu, offset)) {
        uint64_t cycle = npu_l0c_read_cycle(npu, access->cycle);

        npu_advance(npu, cycle);
        reply.ack = cycle + 2;
        word = result_word(npu, offset);
    } else {
        npu_advance(npu, access->cycle + 1);
        reply.hangs = true;
        word = stored_word(npu, offset & ~3u);
    }
    reply.value = bytes_of(word, offset, access->size);
    npu->count.reads++;
    return reply;
}

NpuReply npu_access(NpuCore *npu, const NpuAccess *access)
{
    return access->write ? bus_write(npu, access) : bus_read(npu, access);
}

void npu_reset(NpuCore *npu, uint64_t cycle)
{
    NpuTmul *tmul = &npu->tmul;

    npu_advance(npu, cycle + 1);
    for (unsigned i = tmul->landed; tmul->active && i < tmul->rows; i++) {
        unsigned row = npu_wrap(tmul->c_base + i, npu->depths.l0c);

        npu->l0c[row].known = 0;
        npu_note_cut_short(npu, row);
    }
    tmul->active = false;
    npu->ldtile.active = false;
    npu->a_base = npu->b_base = npu->c_base = npu->m_rows = 0;
    npu->done = false;
    npu->weights_origin = NPU_WEIGHTS_RESET;
    for (unsigned k = 0; k < NPU_ARRAY_SIZE; k++) {
        npu->weights[k] = (NpuRow) { 0 };
    }
}

uint64_t npu_idle_cycle(const NpuCore *npu)
{
    uint64_t ldtile = npu->ldtile.active ? npu_ldtile_last_busy(npu) + 2 : 0;
    uint64_t tmul = npu->tmul.active ? npu_tmul_last_busy(npu) + 2 : 0;

    return ldtile > tmul ? ldtile : tmul;
}

static bool ldtile_valid(const NpuCore *npu)
{
    return npu->ldtile.b_base < npu->depths.l0b &&
           npu->ldtile.start < npu->cycle &&
           npu->cycle <= npu_ldtile_last_busy(npu) + 1;
}

static bool tmul_valid(const NpuCore *npu)
{
    const NpuTmul *tmul = &npu->tmul;

    return tmul->a_base < npu->depths.l0a && tmul->c_base < npu->depths.l0c &&
           tmul->rows >= 1 && tmul->rows <= npu_tallest_tmul(npu->depths) &&
           tmul->landed <= tmul->rows && tmul->start < npu->cycle &&
           npu->cycle <= npu_tmul_last_busy(npu) + 1 &&
           !(tmul->whole && npu->ldtile.active);
}

bool npu_valid(const NpuCore *npu)
{
    return npu->cycle < NPU_CYCLE_MAX &&
           npu->a_base < npu->depths.l0a && npu->b_base < npu->depths.l0b &&
           npu->c_base < npu->depths.l0c &&
           npu->m_rows < npu_tallest_tmul(npu->depths) &&
           (!npu->ldtile.active || ldtile_valid(npu)) &&
           (!npu->tmul.active || tmul_valid(npu));
}
