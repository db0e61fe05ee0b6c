/*
 * The teaching NPU of Tsinghua University's computer organisation course
 *
 * A 4x4 int8 systolic array behind a Wishbone port, with no interrupt and no
 * DMA.  The behaviour is in ../model; this file connects it to QEMU's bus.
 *
 * Differences from the hardware: a read that the hardware never acknowledges
 * is answered, and a narrow store drives zero in the other byte lanes.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/module.h"
#include "cod-npu-hw.h"
#include "trace.h"

void cod_npu_hw_set_clock(CodNpuHwState *s, CodNpuClock *clock)
{
    s->clock = clock;
}

void cod_npu_hw_set_backend(CodNpuHwState *s, CodNpuBackend *backend)
{
    s->backend = backend;
}

void cod_npu_hw_add_observer(CodNpuHwState *s, CodNpuObserver *observer)
{
    QSLIST_INSERT_HEAD(&s->observers, observer, next);
}

/* The engines run only when an access needs them, so advance the copy. */
void cod_npu_hw_copy_state(const CodNpuHwState *s, NpuCore *copy)
{
    *copy = s->core;
    npu_advance(copy, s->clock->now(s->clock));
}

static inline QEMU_ALWAYS_INLINE
NpuReply cod_npu_hw_access(CodNpuHwState *s, NpuAccess *access)
{
    uint64_t ready = s->clock->ready_cycle(s->clock, access);
    CodNpuObserver *observer;
    NpuReply reply;

    access->cycle = MAX(ready, s->bus.next_request);
    QSLIST_FOREACH(observer, &s->observers, next) {
        if (observer->before_access) {
            observer->before_access(observer, &s->core, access);
        }
    }

    reply = s->backend ? s->backend->access(s->backend, &s->core, access)
                       : npu_access(&s->core, access);
    s->bus.waited += reply.ack - ready;
    s->bus.next_request = reply.ack + NPU_BUS_GAP;

    QSLIST_FOREACH(observer, &s->observers, next) {
        if (observer->after_access) {
            observer->after_access(observer, &s->core, access, &reply);
        }
    }
    return reply;
}

static uint32_t cod_npu_hw_peek(CodNpuHwState *s, hwaddr offset, unsigned size)
{
    g_autofree NpuCore *copy = g_new(NpuCore, 1);

    cod_npu_hw_copy_state(s, copy);
    return npu_peek(copy, offset, size);
}

static MemTxResult cod_npu_hw_read(void *opaque, hwaddr offset, uint64_t *data,
                                   unsigned size, MemTxAttrs attrs)
{
    CodNpuHwState *s = opaque;
    NpuAccess access = { .offset = offset, .size = size };
    NpuReply reply;

    if (!s->clock->is_timed(attrs)) {
        *data = cod_npu_hw_peek(s, offset, size);
        return MEMTX_OK;
    }
    reply = cod_npu_hw_access(s, &access);
    trace_cod_npu_read(access.cycle, offset, size, reply.value, reply.ack);
    *data = reply.value;
    return MEMTX_OK;
}

static MemTxResult cod_npu_hw_write(void *opaque, hwaddr offset, uint64_t data,
                                    unsigned size, MemTxAttrs attrs)
{
    CodNpuHwState *s = opaque;
    NpuAccess access = {
        .offset = offset, .value = data, .size = size, .write = true,
    };
    NpuReply reply;

    if (!s->clock->is_timed(attrs)) {
        return MEMTX_ERROR;
    }
    reply = cod_npu_hw_access(s, &access);
    trace_cod_npu_write(access.cycle, offset, size, access.value, reply.ack);
    return MEMTX_OK;
}

static const MemoryRegionOps cod_npu_hw_ops = {
    .read_with_attrs = cod_npu_hw_read,
    .write_with_attrs = cod_npu_hw_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 1, .max_access_size = 8 },
    .impl = { .min_access_size = 1, .max_access_size = 4 },
};

static void cod_npu_hw_reset_hold(Object *obj, ResetType type)
{
    CodNpuHwState *s = COD_NPU_HW(obj);
    CodNpuObserver *observer;
    uint64_t after_last_ack, cycle;

    if (s->bus.next_request == 0) {
        return; /* already in the power-on state; keep cycle 0 for a request */
    }
    after_last_ack = s->bus.next_request - NPU_BUS_GAP + 1;
    cycle = MAX(s->clock->now(s->clock), MAX(after_last_ack, s->core.cycle));

    npu_reset(&s->core, cycle);
    if (s->backend) {
        s->backend->reset(s->backend, cycle);
    }
    s->bus.next_request = MAX(s->bus.next_request, cycle + 1);

    QSLIST_FOREACH(observer, &s->observers, next) {
        if (observer->after_reset) {
            observer->after_reset(observer, cycle);
        }
    }
    trace_cod_npu_reset(cycle);
}

static void cod_npu_hw_init(Object *obj)
{
    CodNpuHwState *s = COD_NPU_HW(obj);

    memory_region_init_io(&s->window, obj, &cod_npu_hw_ops, s, "cod-npu",
                          NPU_WINDOW_SIZE);
    /* An observer that leaves by longjmp would leave the guard set. */
    s->window.disable_reentrancy_guard = true;
    sysbus_init_mmio(SYS_BUS_DEVICE(obj), &s->window);
}

static void cod_npu_hw_class_init(ObjectClass *oc, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(oc);
    ResettableClass *rc = RESETTABLE_CLASS(oc);

    dc->desc = "Teaching NPU with a 4x4 int8 systolic array";
    rc->phases.hold = cod_npu_hw_reset_hold;
    set_bit(DEVICE_CATEGORY_MISC, dc->categories);
}

static const TypeInfo cod_npu_hw_types[] = {
    {
        .name = TYPE_COD_NPU_HW,
        .parent = TYPE_DYNAMIC_SYS_BUS_DEVICE,
        .abstract = true,
        .instance_size = sizeof(CodNpuHwState),
        .instance_init = cod_npu_hw_init,
        .class_init = cod_npu_hw_class_init,
    },
};

DEFINE_TYPES(cod_npu_hw_types)
