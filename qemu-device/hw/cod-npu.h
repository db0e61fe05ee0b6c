/*
 * The teaching NPU: state and functions shared by the device's files
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_MISC_COD_NPU_H
#define HW_MISC_COD_NPU_H

#include "chardev/char-fe.h"
#include "hw/sysbus.h"
#include "../cod-npu-board.h"
#include "../check/npu-check.h"
#include "../cosim/npu-rtl.h"
#include "../trace/npu-trace.h"

OBJECT_DECLARE_SIMPLE_TYPE(CodNpuState, COD_NPU)

#define COD_NPU_MAX_CPI 1000
#define COD_NPU_REGION_DEPTH 16

/* Exit statuses of the emulator's own. */
enum {
    COD_EXIT_MISUSE = 121,
    COD_EXIT_TRAP = 122,
    COD_EXIT_RTL = 123,
    COD_EXIT_LIMIT = 124,
};

typedef enum CodNpuMisuse {
    COD_NPU_MISUSE_OFF,
    COD_NPU_MISUSE_WARN,
    COD_NPU_MISUSE_FAIL,
} CodNpuMisuse;

typedef enum CodNpuClock {
    COD_NPU_CLOCK_ICOUNT,
    COD_NPU_CLOCK_QTEST,
    COD_NPU_CLOCK_NONE,
} CodNpuClock;

/* In the order of the meter's registers. */
typedef enum CodNpuCounter {
    COD_NPU_CYCLES,
    COD_NPU_INSTRUCTIONS,
    COD_NPU_READS,
    COD_NPU_WRITES,
    COD_NPU_LDTILE,
    COD_NPU_TMUL,
    COD_NPU_TMUL_ROWS,
    COD_NPU_COUNTERS,
} CodNpuCounter;

typedef struct CodNpuTotals {
    uint64_t count[COD_NPU_COUNTERS];
} CodNpuTotals;

/* A part of the program that the guest has named, over all its runs. */
typedef struct CodNpuRegion {
    char *name;
    uint64_t runs;
    CodNpuTotals totals;
} CodNpuRegion;

typedef struct CodNpuOpenRegion {
    CodNpuRegion *region;
    CodNpuTotals at_begin;
} CodNpuOpenRegion;

struct CodNpuState {
    SysBusDevice parent_obj;

    MemoryRegion window;
    MemoryRegion meter;

    /* Properties */
    uint32_t cpi;
    char *misuse_name;
    CharBackend report;
    CharBackend bus_trace;
    char *rtl_path;
    char *rtl_check_name;
    char *rtl_wave;

    CodNpuMisuse misuse;
    CodNpuClock clock;
    NpuRtl *rtl;
    NpuDifference difference;
    Error *migration_blocker;

    /* The guest can see these, so they migrate. */
    uint64_t waited;            /* cycles that the CPU has spent on the bus */
    uint64_t bus_free;          /* the earliest cycle for the next request */
    uint32_t meter_high;
    NpuCore core;

    /* These describe this process's run to its user, and do not. */
    bool ended;
    const char *end_reason;
    int end_status;
    uint64_t instructions_after_end;
    bool retrying;              /* gdb has seen the access that comes next */
    NpuFinding stopped_for;     /* and was stopped for this */
    GHashTable *places;
    GPtrArray *regions;
    CodNpuOpenRegion open_regions[COD_NPU_REGION_DEPTH];
    uint32_t region_depth;
    uint64_t marked_bytes;
    GString *trace_text;
    bool trace_failed;
};

/* cod-npu.c */
bool cod_npu_from_guest(MemTxAttrs attrs);
void cod_npu_look(CodNpuState *s, NpuCore *present);

/* cod-npu-clock.c */
void cod_npu_choose_clock(CodNpuState *s);
CodNpuTotals cod_npu_totals(CodNpuState *s);

/* cod-npu-findings.c */
void cod_npu_raise(CodNpuState *s, const NpuAccess *access, unsigned kinds);
QDict *cod_npu_finding_dict(const NpuFinding *finding);
QList *cod_npu_finding_counts(CodNpuState *s);

/* cod-npu-meter.c */
extern const MemoryRegionOps cod_npu_meter_ops;

/* cod-npu-recorder.c */
void cod_npu_record(CodNpuState *s, const NpuAccess *access,
                    const NpuReply *reply);
void cod_npu_record_reset(CodNpuState *s, uint64_t cycle);
void cod_npu_record_note(CodNpuState *s, const char *format, ...)
    G_GNUC_PRINTF(2, 3);
void cod_npu_flush_records(CodNpuState *s);

/* cod-npu-report.c */
void cod_npu_report(CodNpuState *s, const char *name, QDict *event);
void cod_npu_report_summary(CodNpuState *s);
QDict *cod_npu_totals_dict(const CodNpuTotals *totals);
QDict *cod_npu_state_dict(CodNpuState *s);
void cod_npu_end_run(CodNpuState *s, const char *reason, int status);

/* cod-npu-rtl.c */
bool cod_npu_attach_rtl(CodNpuState *s, Error **errp);
NpuReply cod_npu_rtl_access(CodNpuState *s, const NpuAccess *access);

/* cod-npu-vmstate.c */
extern const VMStateDescription vmstate_cod_npu;

#endif
