/*
 * The NPU, exact to the cycle.
 *
 * The model has no clock of its own.  Each bus access gives its cycle, and the
 * engines are advanced only when an access depends on them.  Every event in a
 * cycle sees the state at the start of that cycle.
 *
 * Every stored value has a "known" flag.  The hardware has no such flag and no
 * value depends on it; the checker uses it to find uninitialised data.
 *
 * SPDX-License-Identifier: MIT
 */

#ifndef NPU_CORE_H
#define NPU_CORE_H

#include <stdbool.h>
#include <stdint.h>

#include "npu-depths.h"

/* Far enough below 2^64 that no sum of cycles can wrap. */
#define NPU_CYCLE_MAX (UINT64_C(1) << 62)

/* Keeps a rare or long path from making its caller save registers. */
#define NPU_NOT_INLINED __attribute__((noinline))

/* Delays in cycles, counted from the cycle that accepts a command. */
enum {
    NPU_FETCH_DELAY = 1,    /* either engine reads its first row */
    NPU_ARRAY_DELAY = 2,    /* that row reaches the array */
    NPU_LDTILE_CYCLES = 5,  /* LDTILE's last busy cycle */
    NPU_ACC_DELAY = 8,      /* TMUL with ACC reads its first old row */
    NPU_LAND_DELAY = 9,     /* TMUL writes its first row */
};

/* From one acknowledge to the earliest next request. */
enum { NPU_BUS_GAP = 2 };

/* Four int8, element 0 in the low byte. */
typedef struct NpuRow {
    uint32_t word;
    bool known;
} NpuRow;

enum { NPU_ALL_LANES = (1 << NPU_ARRAY_SIZE) - 1 };

/* Four int32.  They are kept unsigned because the sums wrap. */
typedef struct NpuSums {
    uint32_t lane[NPU_ARRAY_SIZE];
    uint8_t known;          /* one bit for each lane */
} NpuSums;

/* An engine is active while busy, and in the cycle after, which sets DONE. */
typedef struct NpuLdtile {
    bool active;
    uint64_t start;
    uint8_t b_base;
    NpuRow fetched;         /* on its way from L0B to the array */
} NpuLdtile;

typedef struct NpuTmul {
    bool active;
    uint64_t start;
    uint8_t a_base;
    uint16_t c_base;
    uint8_t rows;
    bool acc;
    bool whole;             /* inputs and sums were computed in one step */
    uint8_t landed;         /* rows written to L0C so far */
    NpuRow inputs[NPU_TMUL_MAX_ROWS];
    NpuSums sums[NPU_TMUL_MAX_ROWS];
} NpuTmul;

/* Totals since power-on.  Dropped commands are not counted. */
typedef struct NpuCounters {
    uint64_t reads;
    uint64_t writes;
    uint64_t ldtile;
    uint64_t tmul;
    uint64_t tmul_rows;
} NpuCounters;

typedef enum NpuJunkCause {
    NPU_JUNK_NEVER_WRITTEN,
    NPU_JUNK_ACC,           /* a TMUL added to a row that was never written */
    NPU_JUNK_L0A,           /* it used a row that was never written */
    NPU_JUNK_L0B,
    NPU_JUNK_WEIGHTS,       /* it ran with no LDTILE since reset */
    NPU_JUNK_CUT_SHORT,     /* a reset stopped it */
    NPU_JUNK_UNRECORDED,
} NpuJunkCause;

/* Why a row of L0C is unknown, and the TMUL that made it so. */
typedef struct NpuJunk {
    uint64_t start;
    uint64_t ldtile_start;  /* for NPU_JUNK_L0B */
    uint8_t cause;          /* an NpuJunkCause */
    uint8_t lanes;          /* those that the cause applies to */
    uint8_t source_row;     /* of L0A or L0B */
    uint8_t a_base;
    uint16_t c_base;
    uint8_t rows;
    bool acc;
} NpuJunk;

typedef enum NpuWeightsOrigin {
    NPU_WEIGHTS_RESET,
    NPU_WEIGHTS_LDTILE,
    NPU_WEIGHTS_UNRECORDED,
} NpuWeightsOrigin;

/* At power-on, set the depths and leave all the rest zero. */
typedef struct NpuCore {
    NpuDepths depths;
    uint64_t cycle;         /* the next cycle that the engines will run */
    uint8_t a_base;
    uint8_t b_base;
    uint16_t c_base;
    uint8_t m_rows;
    bool done;
    bool always_step;       /* never compute a whole command in one step */
    NpuCounters count;
    NpuRow weights[NPU_ARRAY_SIZE];
    NpuRow l0b[NPU_L0B_MAX_DEPTH];
    NpuLdtile ldtile;
    NpuTmul tmul;
    NpuRow l0a[NPU_L0A_MAX_DEPTH];
    NpuSums l0c[NPU_L0C_MAX_DEPTH];
    NpuWeightsOrigin weights_origin;
    NpuJunk junk[NPU_L0C_MAX_DEPTH];
} NpuCore;

/* A naturally aligned access of 1, 2 or 4 bytes. */
typedef struct NpuAccess {
    uint64_t cycle;         /* of the request; later than the last reply */
    uint32_t offset;
    uint32_t value;         /* for a write */
    uint8_t size;
    bool write;
} NpuAccess;

typedef struct NpuReply {
    uint64_t ack;
    uint32_t value;         /* for a read */
    bool hangs;             /* the hardware would never acknowledge this */
} NpuReply;

/* Makes one bus access, and returns its value and acknowledge cycle. */
NpuReply npu_access(NpuCore *npu, const NpuAccess *access);

/* Asserts reset during @cycle. */
void npu_reset(NpuCore *npu, uint64_t cycle);

/* Runs the engines up to, but not including, @cycle. */
void npu_advance(NpuCore *npu, uint64_t cycle);

/* The value stored at @offset, even if the guest cannot read it. */
uint32_t npu_peek(const NpuCore *npu, uint32_t offset, unsigned size);

/* The cycle in which a read of L0C, requested in @cycle, gets the port. */
uint64_t npu_l0c_read_cycle(const NpuCore *npu, uint64_t cycle);

/* The first cycle in which neither engine has anything left to do. */
uint64_t npu_idle_cycle(const NpuCore *npu);

/* For a loaded state, which says what is unknown but not why. */
void npu_forget_junk(NpuCore *npu);

/* False for a state that no accesses could have led to. */
bool npu_valid(const NpuCore *npu);

static inline uint32_t npu_size_mask(unsigned size)
{
    return UINT32_MAX >> (32 - 8 * size);
}

static inline bool npu_same_reply(NpuReply a, NpuReply b)
{
    return a.hangs == b.hangs &&
           (a.hangs || (a.value == b.value && a.ack == b.ack));
}

static inline int npu_element(NpuRow row, unsigned index)
{
    return (int8_t)(row.word >> (8 * index));
}

static inline uint64_t npu_ldtile_last_busy(const NpuCore *npu)
{
    return npu->ldtile.start + NPU_LDTILE_CYCLES;
}

static inline uint64_t npu_tmul_last_busy(const NpuCore *npu)
{
    return npu->tmul.start + NPU_LAND_DELAY + npu->tmul.rows - 1;
}

/* The engines that are busy in @cycle, now or later, as bits of CMD. */
static inline unsigned npu_busy_engines(const NpuCore *npu, uint64_t cycle)
{
    bool ldtile = npu->ldtile.active && cycle <= npu_ldtile_last_busy(npu);
    bool tmul = npu->tmul.active && cycle <= npu_tmul_last_busy(npu);

    return (ldtile ? NPU_LDTILE : 0) | (tmul ? NPU_TMUL : 0);
}

/* Will the running TMUL read this row of L0A after @cycle? */
static inline bool npu_l0a_pending(const NpuCore *npu, unsigned row,
                                   uint64_t cycle)
{
    const NpuTmul *tmul = &npu->tmul;
    unsigned i = npu_wrap(row - tmul->a_base, npu->depths.l0a);

    return tmul->active && i < tmul->rows &&
           tmul->start + NPU_FETCH_DELAY + i > cycle;
}

/* How many rows of L0B the latest LDTILE reads before this one. */
static inline unsigned npu_l0b_turn(const NpuCore *npu, unsigned row)
{
    return npu_wrap(npu->ldtile.b_base + NPU_ARRAY_SIZE - 1 - row,
                    npu->depths.l0b);
}

static inline bool npu_in_l0a(const NpuCore *npu, uint32_t offset)
{
    return (offset - NPU_L0A) / NPU_INPUT_ROW_BYTES < npu->depths.l0a;
}

static inline bool npu_in_l0b(const NpuCore *npu, uint32_t offset)
{
    return (offset - NPU_L0B) / NPU_INPUT_ROW_BYTES < npu->depths.l0b;
}

static inline bool npu_in_l0c(const NpuCore *npu, uint32_t offset)
{
    return (offset - NPU_L0C) / NPU_L0C_ROW_BYTES < npu->depths.l0c;
}

/* The row, and the lane, that an offset inside one of the buffers names. */
static inline unsigned npu_row_at(uint32_t offset)
{
    if (offset >= NPU_L0C) {
        return (offset - NPU_L0C) / NPU_L0C_ROW_BYTES;
    }
    /* L0A and L0B each start at a multiple of their greatest size. */
    return offset / NPU_INPUT_ROW_BYTES % NPU_L0A_MAX_DEPTH;
}

static inline unsigned npu_lane_at(uint32_t offset)
{
    return offset / 4 % NPU_ARRAY_SIZE;
}

/* A narrow load that misses STATUS, which is decoded at its first byte only. */
static inline bool npu_reads_inside_status(const NpuAccess *access)
{
    return !access->write && access->offset > NPU_STATUS &&
           access->offset < NPU_STATUS + 4;
}

static inline bool npu_is_parameter(uint32_t offset)
{
    return offset >= NPU_A_BASE && offset < NPU_M_ROWS + 4;
}

/* The bits that a parameter register keeps. */
static inline uint32_t npu_parameter_mask(const NpuCore *npu, uint32_t offset)
{
    unsigned rows = offset == NPU_A_BASE ? npu->depths.l0a :
                    offset == NPU_B_BASE ? npu->depths.l0b :
                    offset == NPU_C_BASE ? npu->depths.l0c :
                    npu_tallest_tmul(npu->depths);

    return rows - 1;
}

static inline uint32_t npu_parameter(const NpuCore *npu, uint32_t offset)
{
    return offset == NPU_A_BASE ? npu->a_base :
           offset == NPU_B_BASE ? npu->b_base :
           offset == NPU_C_BASE ? npu->c_base : npu->m_rows;
}

/* The word that a write puts on the bus, with narrow data in its lanes. */
static inline uint32_t npu_bus_word(const NpuCore *npu, const NpuAccess *access)
{
    unsigned byte = access->offset % 4;

    if (access->size == 4) {
        return access->value;
    }
    if (byte != 0 && npu_is_parameter(access->offset)) {
        /* These registers obey the byte enables, and keep their value. */
        return npu_parameter(npu, access->offset - byte);
    }
    return (access->value & npu_size_mask(access->size)) << (8 * byte);
}

#endif
