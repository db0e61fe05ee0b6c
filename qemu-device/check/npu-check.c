/*
 * The checker's rules.  docs/findings.md lists them.
 *
 * SPDX-License-Identifier: MIT
 */

#include "npu-check.h"

static unsigned raise_if(bool condition, NpuKind kind)
{
    return condition ? NPU_KIND_BIT(kind) : 0;
}

static unsigned check_command(const NpuCore *npu, uint32_t word, uint64_t cycle)
{
    unsigned asked = word & (NPU_LDTILE | NPU_TMUL);
    unsigned busy = npu_busy_engines(npu, cycle);
    bool ldtile = asked & ~busy & NPU_LDTILE;
    bool tmul = asked & ~busy & NPU_TMUL;
    bool rows_wrap = npu->a_base + npu->m_rows >= NPU_L0A_ROWS ||
                     npu->c_base + npu->m_rows >= NPU_L0C_ROWS;
    bool tile_wraps = npu->b_base + NPU_ARRAY_SIZE > NPU_L0B_ROWS;

    return raise_if(asked == 0, NPU_EMPTY_COMMAND) |
           raise_if(asked == (NPU_LDTILE | NPU_TMUL), NPU_BOTH_COMMANDS) |
           raise_if(asked & busy, NPU_DROPPED_COMMAND) |
           raise_if(tmul && (busy & NPU_LDTILE), NPU_TMUL_DURING_LDTILE) |
           raise_if(ldtile && (busy & NPU_TMUL), NPU_LDTILE_DURING_TMUL) |
           raise_if(tmul && rows_wrap, NPU_RANGE_WRAPS) |
           raise_if(ldtile && tile_wraps, NPU_RANGE_WRAPS);
}

/* Will the running LDTILE read this row of L0B after @cycle? */
static bool l0b_pending(const NpuCore *npu, unsigned row, uint64_t cycle)
{
    unsigned turn = npu_l0b_turn(npu, row);

    return npu->ldtile.active && turn < NPU_ARRAY_SIZE &&
           npu->ldtile.start + NPU_FETCH_DELAY + turn > cycle;
}

static unsigned check_write(const NpuCore *npu, const NpuAccess *access)
{
    uint32_t offset = access->offset & ~3u;
    uint64_t cycle = access->cycle;
    uint32_t word;

    if (npu_in_l0a(offset)) {
        return raise_if(npu_l0a_pending(npu, npu_row_at(offset), cycle),
                        NPU_L0A_OVERWRITTEN);
    }
    if (npu_in_l0b(offset)) {
        return raise_if(l0b_pending(npu, npu_row_at(offset), cycle),
                        NPU_L0B_OVERWRITTEN);
    }
    word = npu_bus_word(npu, access);
    if (offset == NPU_CMD) {
        return check_command(npu, word, cycle);
    }
    if (offset == NPU_STATUS) {
        return raise_if((word & NPU_DONE) && cycle < npu_idle_cycle(npu),
                        NPU_DONE_RACE);
    }
    if (npu_is_parameter(offset)) {
        return raise_if(word & ~npu_parameter_mask(offset),
                        NPU_VALUE_TRUNCATED);
    }
    return NPU_KIND_BIT(NPU_IGNORED_WRITE);
}

/* The lanes of a row that will be known by @cycle. */
static unsigned known_by(const NpuCore *npu, unsigned row, uint64_t cycle)
{
    NpuCore future = *npu;

    npu_advance(&future, cycle);
    return future.l0c[row].known;
}

static unsigned check_l0c_read(const NpuCore *npu, const NpuAccess *access)
{
    const NpuTmul *tmul = &npu->tmul;
    uint64_t cycle = npu_l0c_read_cycle(npu, access->cycle);
    unsigned row = npu_row_at(access->offset);
    unsigned i = (row - tmul->c_base) % NPU_L0C_ROWS;
    bool pending = tmul->active && i >= tmul->landed && i < tmul->rows;
    bool early = pending && tmul->start + NPU_LAND_DELAY + i >= cycle;
    unsigned known = pending && !early ? known_by(npu, row, cycle)
                                       : npu->l0c[row].known;

    return raise_if(early, NPU_L0C_READ_EARLY) |
           raise_if(!(known >> npu_lane_at(access->offset) & 1),
                    NPU_UNINITIALISED);
}

unsigned npu_check(const NpuCore *npu, const NpuAccess *access)
{
    if (access->write) {
        return check_write(npu, access) |
               raise_if(access->size < 4, NPU_NARROW_ACCESS);
    }
    if (npu_in_l0c(access->offset)) {
        return check_l0c_read(npu, access);
    }
    return raise_if((access->offset & ~3u) != NPU_STATUS, NPU_READ_HANGS);
}
