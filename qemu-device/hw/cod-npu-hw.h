/*
 * The teaching NPU as a sysbus device
 *
 * QEMU interface:
 * + MMIO region 0: the registers and buffers; see docs/device.md
 * + no interrupt and no DMA
 *
 * The type is abstract because it has no clock of its own.  A subtype sets
 * one when it is realized, and may add observers and a backend.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_MISC_COD_NPU_HW_H
#define HW_MISC_COD_NPU_HW_H

#include "qemu/queue.h"
#include "qemu/seqlock.h"
#include "hw/sysbus.h"
#include "../model/npu-core.h"

#define TYPE_COD_NPU_HW "cod-npu-hw"
OBJECT_DECLARE_SIMPLE_TYPE(CodNpuHwState, COD_NPU_HW)

/* Tells the device which cycle it is. */
typedef struct CodNpuClock CodNpuClock;
struct CodNpuClock {
    /* False for debugger accesses: they cost no cycles and change nothing. */
    bool (*is_timed)(MemTxAttrs attrs);
    /* The cycle in which the bus master is ready to make a timed access. */
    uint64_t (*ready_cycle)(CodNpuClock *clock, const NpuAccess *access);
    /* The current cycle, or 0 if it cannot be found at this moment. */
    uint64_t (*now)(CodNpuClock *clock);
    /* Whether ready_cycle works without the BQL, as the direct path needs. */
    bool allows_direct;
};

/* Is told of timed accesses and of resets.  Any function may be NULL. */
typedef struct CodNpuObserver CodNpuObserver;
struct CodNpuObserver {
    /* Nothing has changed yet, so this may cancel the access by longjmp. */
    void (*before_access)(CodNpuObserver *observer, const NpuCore *core,
                          const NpuAccess *access);
    void (*after_access)(CodNpuObserver *observer, const NpuCore *core,
                         const NpuAccess *access, const NpuReply *reply);
    void (*after_reset)(CodNpuObserver *observer, uint64_t cycle);
    /*
     * True if this access must not take the direct path, on which there is no
     * before_access, and after_access runs without the BQL.  By default it is
     * true if there is a before_access.
     */
    bool (*needs_bql)(CodNpuObserver *observer, const NpuCore *core,
                      const NpuAccess *access);
    QSLIST_ENTRY(CodNpuObserver) next;
};

/* Another implementation of the NPU, which answers in place of the model. */
typedef struct CodNpuBackend CodNpuBackend;
struct CodNpuBackend {
    /* Must also make the access on @core, which debuggers still read. */
    NpuReply (*access)(CodNpuBackend *backend, NpuCore *core,
                       const NpuAccess *access);
    void (*reset)(CodNpuBackend *backend, uint64_t cycle);
};

typedef struct CodNpuBus {
    uint64_t waited;            /* cycles that the master has waited in all */
    uint64_t next_request;      /* the earliest cycle for the next request */
} CodNpuBus;

struct CodNpuHwState {
    SysBusDevice parent_obj;

    MemoryRegion window;
    CodNpuClock *clock;
    CodNpuBackend *backend;
    QSLIST_HEAD(, CodNpuObserver) observers;

    /* Direct accesses hold no BQL, so another thread reads through these. */
    QemuSeqLock changes;
    bool being_copied;

    NpuDepths saved_depths;     /* those of the state being migrated */

    CodNpuBus bus;
    NpuCore core;
};

/* A subtype calls this first, when it is realized. */
bool cod_npu_hw_realize(CodNpuHwState *s, Error **errp);

void cod_npu_hw_set_clock(CodNpuHwState *s, CodNpuClock *clock);
void cod_npu_hw_set_backend(CodNpuHwState *s, CodNpuBackend *backend);
void cod_npu_hw_add_observer(CodNpuHwState *s, CodNpuObserver *observer);

/* Copies the state as it is in the current cycle, and changes nothing. */
void cod_npu_hw_copy_state(CodNpuHwState *s, NpuCore *copy);

/*
 * A subtype migrates these, the last as a subsection, and calls the functions
 * before and after loading them.
 */
extern const VMStateDescription vmstate_cod_npu_bus;
extern const VMStateDescription vmstate_cod_npu_core;
extern const VMStateDescription vmstate_cod_npu_depths;
void cod_npu_hw_pre_load(CodNpuHwState *s);
bool cod_npu_hw_post_load(CodNpuHwState *s, Error **errp);

#endif
