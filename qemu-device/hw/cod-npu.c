/*
 * The teaching NPU of Tsinghua University's computer organisation course
 *
 * A 4x4 int8 systolic array behind a Wishbone port, with no interrupt and no
 * DMA.  The behaviour is all in npu-core.c; this file connects it to QEMU.
 *
 * Not modelled: a read that the hardware never acknowledges is reported and
 * then answered, and a narrow store drives zero in the other byte lanes.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/module.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "qobject/qdict.h"
#include "hw/core/cpu.h"
#include "hw/qdev-properties.h"
#include "hw/qdev-properties-system.h"
#include "monitor/monitor.h"
#include "system/qtest.h"
#include "system/runstate.h"
#include "cod-cpu.h"
#include "cod-npu-clock.h"
#include "trace.h"

/* gdb, the monitor and the like only look: they take no time and no part. */
bool cod_npu_from_guest(MemTxAttrs attrs)
{
    if (attrs.debug) {
        return false;
    }
    if (current_cpu) {
        /* In a page table walk, asking for the time would end the process. */
        return current_cpu->neg.can_do_io && !cod_cpu_looking;
    }
    return qtest_enabled() && !monitor_cur();
}

/* The engines catch up only when accessed, so let a copy do it. */
void cod_npu_look(CodNpuState *s, NpuCore *present)
{
    *present = s->core;
    if (!current_cpu || current_cpu->neg.can_do_io) {
        npu_advance(present, cod_npu_now(s));
    }
}

static inline QEMU_ALWAYS_INLINE
uint32_t cod_npu_access(CodNpuState *s, NpuAccess *access)
{
    uint64_t now = cod_npu_now(s);
    unsigned kinds = 0;
    NpuReply reply;

    access->cycle = cod_npu_request_cycle(s, access, now);
    if (s->misuse != COD_NPU_MISUSE_OFF) {
        kinds = npu_check(&s->core, access);
    }
    if (kinds) {
        /* Under gdb this may not return, so nothing has been changed yet. */
        cod_npu_raise(s, access, kinds);
    }
    s->retrying = false;

    reply = s->rtl ? cod_npu_rtl_access(s, access)
                   : npu_access(&s->core, access);
    cod_npu_acknowledge(s, now, reply.ack);

    if (s->trace_text) {
        cod_npu_record(s, access, &reply);
    }
    if (access->write) {
        trace_cod_npu_write(access->cycle, access->offset, access->size,
                            access->value, reply.ack);
    } else {
        trace_cod_npu_read(access->cycle, access->offset, access->size,
                           reply.value, reply.ack);
    }
    return reply.value;
}

static uint32_t cod_npu_peek(CodNpuState *s, hwaddr offset, unsigned size)
{
    g_autofree NpuCore *present = g_new(NpuCore, 1);

    cod_npu_look(s, present);
    return npu_peek(present, offset, size);
}

static MemTxResult cod_npu_read(void *opaque, hwaddr offset, uint64_t *data,
                                unsigned size, MemTxAttrs attrs)
{
    CodNpuState *s = opaque;
    NpuAccess access = { .offset = offset, .size = size };

    *data = cod_npu_from_guest(attrs) ? cod_npu_access(s, &access)
                                      : cod_npu_peek(s, offset, size);
    return MEMTX_OK;
}

static MemTxResult cod_npu_write(void *opaque, hwaddr offset, uint64_t data,
                                 unsigned size, MemTxAttrs attrs)
{
    CodNpuState *s = opaque;
    NpuAccess access = {
        .offset = offset, .value = data, .size = size, .write = true,
    };

    if (!cod_npu_from_guest(attrs)) {
        return MEMTX_ERROR;
    }
    cod_npu_access(s, &access);
    return MEMTX_OK;
}

static const MemoryRegionOps cod_npu_ops = {
    .read_with_attrs = cod_npu_read,
    .write_with_attrs = cod_npu_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 1, .max_access_size = 8 },
    .impl = { .min_access_size = 1, .max_access_size = 4 },
};

static void cod_npu_reset_hold(Object *obj, ResetType type)
{
    CodNpuState *s = COD_NPU(obj);
    uint64_t cycle;

    s->region_depth = 0;
    s->meter_high = 0;
    if (s->bus_free == 0) {
        return; /* still as at power-on, and cycle 0 stays free for a request */
    }

    /* Reset comes after the last acknowledge, which is bus_free - 2. */
    cycle = MAX(cod_npu_now(s), MAX(s->bus_free - 1, s->core.cycle));
    npu_reset(&s->core, cycle);
    if (s->rtl) {
        s->rtl->library->reset(cycle);
    }
    s->bus_free = MAX(s->bus_free, cycle + 1);
    cod_npu_record_reset(s, cycle);
    trace_cod_npu_reset(cycle);
}

/* Every way out of QEMU stops the machine first, and so does gdb. */
static void cod_npu_run_state_changed(void *opaque, bool running,
                                      RunState state)
{
    CodNpuState *s = opaque;

    if (running) {
        return;
    }
    if (s->rtl) {
        s->rtl->library->flush();
    }
    cod_npu_flush_records(s);
    cod_npu_report_summary(s);
}

static bool cod_npu_parse_misuse(CodNpuState *s, Error **errp)
{
    const char *name = s->misuse_name ?: "warn";

    if (g_str_equal(name, "off")) {
        s->misuse = COD_NPU_MISUSE_OFF;
    } else if (g_str_equal(name, "warn")) {
        s->misuse = COD_NPU_MISUSE_WARN;
    } else if (g_str_equal(name, "fail")) {
        s->misuse = COD_NPU_MISUSE_FAIL;
    } else {
        error_setg(errp, "misuse must be fail, warn or off, not '%s'", name);
        return false;
    }
    return true;
}

static void cod_npu_realize(DeviceState *dev, Error **errp)
{
    CodNpuState *s = COD_NPU(dev);

    if (!object_resolve_type_unambiguous(TYPE_COD_NPU, NULL)) {
        error_setg(errp, "at most one " TYPE_COD_NPU " device is permitted");
        return;
    }
    if (s->cpi < 1 || s->cpi > COD_NPU_MAX_CPI) {
        error_setg(errp, "cpi must be from 1 to %d", COD_NPU_MAX_CPI);
        return;
    }
    if (!cod_npu_parse_misuse(s, errp) ||
        (s->rtl_path && !cod_npu_attach_rtl(s, errp))) {
        return;
    }

    cod_npu_choose_clock(s);
    s->places = g_hash_table_new(g_int64_hash, g_int64_equal);
    s->regions = g_ptr_array_new();
    if (qemu_chr_fe_backend_connected(&s->bus_trace)) {
        s->trace_text = g_string_new("# Bus trace of a cod-npu run.\n");
    }
    qemu_add_vm_change_state_handler(cod_npu_run_state_changed, s);
}

static void cod_npu_init(Object *obj)
{
    CodNpuState *s = COD_NPU(obj);

    memory_region_init_io(&s->window, obj, &cod_npu_ops, s, TYPE_COD_NPU,
                          COD_NPU_WINDOW_SIZE);
    memory_region_init_io(&s->meter, obj, &cod_npu_meter_ops, s,
                          TYPE_COD_NPU "-meter", COD_NPU_METER_SIZE);
    /* A stop for gdb leaves the callback by longjmp, with the guard held. */
    s->window.disable_reentrancy_guard = true;
    sysbus_init_mmio(SYS_BUS_DEVICE(obj), &s->window);
    sysbus_init_mmio(SYS_BUS_DEVICE(obj), &s->meter);
}

static void cod_npu_get_state(Object *obj, Visitor *v, const char *name,
                              void *opaque, Error **errp)
{
    QObject *state = QOBJECT(cod_npu_state_dict(COD_NPU(obj)));

    visit_type_any(v, name, &state, errp);
    qobject_unref(state);
}

static const Property cod_npu_properties[] = {
    DEFINE_PROP_UINT32("cpi", CodNpuState, cpi, 1),
    DEFINE_PROP_STRING("misuse", CodNpuState, misuse_name),
    DEFINE_PROP_CHR("report", CodNpuState, report),
    DEFINE_PROP_CHR("bus-trace", CodNpuState, bus_trace),
    DEFINE_PROP_STRING("rtl", CodNpuState, rtl_path),
    DEFINE_PROP_STRING("rtl-check", CodNpuState, rtl_check_name),
    DEFINE_PROP_STRING("rtl-wave", CodNpuState, rtl_wave),
};

static void cod_npu_class_init(ObjectClass *oc, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(oc);
    ResettableClass *rc = RESETTABLE_CLASS(oc);

    dc->desc = "Teaching NPU with a 4x4 int8 systolic array";
    dc->realize = cod_npu_realize;
    dc->vmsd = &vmstate_cod_npu;
    rc->phases.hold = cod_npu_reset_hold;
    set_bit(DEVICE_CATEGORY_MISC, dc->categories);

    device_class_set_props(dc, cod_npu_properties);
    object_class_property_set_description(oc, "cpi",
        "Cycles that each instruction takes");
    object_class_property_set_description(oc, "misuse",
        "On an access that fails on the board: fail, warn (default) or off");
    object_class_property_set_description(oc, "report",
        "Character device that receives findings and totals as JSON lines");
    object_class_property_set_description(oc, "bus-trace",
        "Character device that receives every bus access");
    object_class_property_set_description(oc, "rtl",
        "Shared library of Verilated RTL that answers instead of the model");
    object_class_property_set_description(oc, "rtl-check",
        "What the RTL must share with the model: exact (default), values, off");
    object_class_property_set_description(oc, "rtl-wave",
        "VCD file for a library that was built to record its signals");
    object_class_property_add(oc, "state", "any", cod_npu_get_state,
                              NULL, NULL, NULL);
    object_class_property_set_description(oc, "state",
        "Registers, buffers and counters, for debuggers (read-only)");
}

static const TypeInfo cod_npu_types[] = {
    {
        .name = TYPE_COD_NPU,
        .parent = TYPE_DYNAMIC_SYS_BUS_DEVICE,
        .instance_size = sizeof(CodNpuState),
        .instance_init = cod_npu_init,
        .class_init = cod_npu_class_init,
    },
};

DEFINE_TYPES(cod_npu_types)
