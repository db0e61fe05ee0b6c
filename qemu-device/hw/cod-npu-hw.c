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
#include "qapi/error.h"
#include "hw/qdev-properties.h"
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
void cod_npu_hw_copy_state(CodNpuHwState *s, NpuCore *copy)
{
    unsigned version;

    /* This makes the CPU wait for the BQL, so that the loop ends. */
    qatomic_set(&s->being_copied, true);
    do {
        version = seqlock_read_begin(&s->changes);
        *copy = s->core;
    } while (seqlock_read_retry(&s->changes, version));
    qatomic_set(&s->being_copied, false);
    npu_advance(copy, s->clock->now(s->clock));
}

/* Sets the request's cycle, and returns that in which the master was ready. */
static uint64_t cod_npu_hw_request(CodNpuHwState *s, NpuAccess *access)
{
    uint64_t ready = s->clock->ready_cycle(s->clock, access);

    access->cycle = MAX(ready, s->bus.next_request);
    return ready;
}

static inline QEMU_ALWAYS_INLINE
void cod_npu_hw_acknowledge(CodNpuHwState *s, const NpuAccess *access,
                            uint64_t ready, const NpuReply *reply)
{
    CodNpuObserver *observer;

    s->bus.waited += reply->ack - ready;
    s->bus.next_request = reply->ack + NPU_BUS_GAP;
    QSLIST_FOREACH(observer, &s->observers, next) {
        if (observer->after_access) {
            observer->after_access(observer, &s->core, access, reply);
        }
    }
    if (access->write) {
        trace_cod_npu_write(access->cycle, access->offset, access->size,
                            access->value, reply->ack);
    } else {
        trace_cod_npu_read(access->cycle, access->offset, access->size,
                           reply->value, reply->ack);
    }
}

static uint32_t cod_npu_hw_access(CodNpuHwState *s, NpuAccess *access)
{
    uint64_t ready = cod_npu_hw_request(s, access);
    CodNpuObserver *observer;
    NpuReply reply;

    QSLIST_FOREACH(observer, &s->observers, next) {
        if (observer->before_access) {
            observer->before_access(observer, &s->core, access);
        }
    }
    reply = s->backend ? s->backend->access(s->backend, &s->core, access)
                       : npu_access(&s->core, access);
    cod_npu_hw_acknowledge(s, access, ready, &reply);
    return reply.value;
}

/* Returns false, having changed nothing, if the access needs the BQL. */
static inline QEMU_ALWAYS_INLINE
bool cod_npu_hw_direct(CodNpuHwState *s, NpuAccess *access, uint32_t *value)
{
    CodNpuObserver *observer;
    NpuReply reply;
    uint64_t ready;

    if (!s->clock->allows_direct || s->backend ||
        qatomic_read(&s->being_copied)) {
        return false;
    }
    ready = cod_npu_hw_request(s, access);
    QSLIST_FOREACH(observer, &s->observers, next) {
        if (observer->needs_bql
            ? observer->needs_bql(observer, &s->core, access)
            : observer->before_access != NULL) {
            return false;
        }
    }
    seqlock_write_begin(&s->changes);
    reply = npu_access(&s->core, access);
    seqlock_write_end(&s->changes);
    cod_npu_hw_acknowledge(s, access, ready, &reply);
    *value = reply.value;
    return true;
}

static bool cod_npu_hw_direct_read(void *opaque, hwaddr offset, uint32_t *data)
{
    NpuAccess access = { .offset = offset, .size = 4 };

    return cod_npu_hw_direct(opaque, &access, data);
}

static bool cod_npu_hw_direct_write(void *opaque, hwaddr offset, uint32_t data)
{
    NpuAccess access = {
        .offset = offset, .value = data, .size = 4, .write = true,
    };

    return cod_npu_hw_direct(opaque, &access, &data);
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

    *data = s->clock->is_timed(attrs) ? cod_npu_hw_access(s, &access)
                                      : cod_npu_hw_peek(s, offset, size);
    return MEMTX_OK;
}

static MemTxResult cod_npu_hw_write(void *opaque, hwaddr offset, uint64_t data,
                                    unsigned size, MemTxAttrs attrs)
{
    CodNpuHwState *s = opaque;
    NpuAccess access = {
        .offset = offset, .value = data, .size = size, .write = true,
    };

    if (!s->clock->is_timed(attrs)) {
        return MEMTX_ERROR;
    }
    cod_npu_hw_access(s, &access);
    return MEMTX_OK;
}

static const MemoryRegionOps cod_npu_hw_ops = {
    .read_with_attrs = cod_npu_hw_read,
    .write_with_attrs = cod_npu_hw_write,
    .direct_read32 = cod_npu_hw_direct_read,
    .direct_write32 = cod_npu_hw_direct_write,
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

static bool cod_npu_hw_check_depth(const char *name, uint32_t depth,
                                   uint32_t most, Error **errp)
{
    if (!npu_depth_valid(depth, most)) {
        error_setg(errp, "%s must be a power of two from %d to %" PRIu32,
                   name, NPU_MIN_DEPTH, most);
        return false;
    }
    return true;
}

bool cod_npu_hw_realize(CodNpuHwState *s, Error **errp)
{
    NpuDepths d = s->core.depths;

    return cod_npu_hw_check_depth("l0a-depth", d.l0a, NPU_L0A_MAX_DEPTH,
                                  errp) &&
           cod_npu_hw_check_depth("l0b-depth", d.l0b, NPU_L0B_MAX_DEPTH,
                                  errp) &&
           cod_npu_hw_check_depth("l0c-depth", d.l0c, NPU_L0C_MAX_DEPTH, errp);
}

static const Property cod_npu_hw_properties[] = {
    DEFINE_PROP_UINT32("l0a-depth", CodNpuHwState, core.depths.l0a,
                       NPU_L0A_DEFAULT_DEPTH),
    DEFINE_PROP_UINT32("l0b-depth", CodNpuHwState, core.depths.l0b,
                       NPU_L0B_DEFAULT_DEPTH),
    DEFINE_PROP_UINT32("l0c-depth", CodNpuHwState, core.depths.l0c,
                       NPU_L0C_DEFAULT_DEPTH),
};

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

    device_class_set_props(dc, cod_npu_hw_properties);
    object_class_property_set_description(oc, "l0a-depth",
        "Rows of L0A, a power of two");
    object_class_property_set_description(oc, "l0b-depth",
        "Rows of L0B, a power of two");
    object_class_property_set_description(oc, "l0c-depth",
        "Rows of L0C, a power of two");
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
