/*
 * The teaching NPU: migration
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "migration/vmstate.h"
#include "cod-npu.h"

static const VMStateDescription vmstate_row = {
    .name = TYPE_COD_NPU "/row",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT32(word, NpuRow),
        VMSTATE_BOOL(known, NpuRow),
        VMSTATE_END_OF_LIST()
    }
};

static const VMStateDescription vmstate_sums = {
    .name = TYPE_COD_NPU "/sums",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT32_ARRAY(lane, NpuSums, NPU_ARRAY_SIZE),
        VMSTATE_UINT8(known, NpuSums),
        VMSTATE_END_OF_LIST()
    }
};

static const VMStateDescription vmstate_ldtile = {
    .name = TYPE_COD_NPU "/ldtile",
    .fields = (const VMStateField[]) {
        VMSTATE_BOOL(active, NpuLdtile),
        VMSTATE_UINT64(start, NpuLdtile),
        VMSTATE_UINT8(b_base, NpuLdtile),
        VMSTATE_STRUCT(fetched, NpuLdtile, 0, vmstate_row, NpuRow),
        VMSTATE_END_OF_LIST()
    }
};

static const VMStateDescription vmstate_tmul = {
    .name = TYPE_COD_NPU "/tmul",
    .fields = (const VMStateField[]) {
        VMSTATE_BOOL(active, NpuTmul),
        VMSTATE_UINT64(start, NpuTmul),
        VMSTATE_UINT8(a_base, NpuTmul),
        VMSTATE_UINT8(c_base, NpuTmul),
        VMSTATE_UINT8(rows, NpuTmul),
        VMSTATE_BOOL(acc, NpuTmul),
        VMSTATE_BOOL(whole, NpuTmul),
        VMSTATE_UINT8(landed, NpuTmul),
        VMSTATE_STRUCT_ARRAY(inputs, NpuTmul, NPU_TMUL_MAX_ROWS, 0,
                             vmstate_row, NpuRow),
        VMSTATE_STRUCT_ARRAY(sums, NpuTmul, NPU_TMUL_MAX_ROWS, 0,
                             vmstate_sums, NpuSums),
        VMSTATE_END_OF_LIST()
    }
};

static const VMStateDescription vmstate_core = {
    .name = TYPE_COD_NPU "/core",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(cycle, NpuCore),
        VMSTATE_UINT8(a_base, NpuCore),
        VMSTATE_UINT8(b_base, NpuCore),
        VMSTATE_UINT8(c_base, NpuCore),
        VMSTATE_UINT8(m_rows, NpuCore),
        VMSTATE_BOOL(done, NpuCore),
        VMSTATE_STRUCT(ldtile, NpuCore, 0, vmstate_ldtile, NpuLdtile),
        VMSTATE_STRUCT(tmul, NpuCore, 0, vmstate_tmul, NpuTmul),
        VMSTATE_STRUCT_ARRAY(weights, NpuCore, NPU_ARRAY_SIZE, 0,
                             vmstate_row, NpuRow),
        VMSTATE_STRUCT_ARRAY(l0a, NpuCore, NPU_L0A_ROWS, 0,
                             vmstate_row, NpuRow),
        VMSTATE_STRUCT_ARRAY(l0b, NpuCore, NPU_L0B_ROWS, 0,
                             vmstate_row, NpuRow),
        VMSTATE_STRUCT_ARRAY(l0c, NpuCore, NPU_L0C_ROWS, 0,
                             vmstate_sums, NpuSums),
        VMSTATE_UINT64(count.reads, NpuCore),
        VMSTATE_UINT64(count.writes, NpuCore),
        VMSTATE_UINT64(count.ldtile, NpuCore),
        VMSTATE_UINT64(count.tmul, NpuCore),
        VMSTATE_UINT64(count.tmul_rows, NpuCore),
        VMSTATE_END_OF_LIST()
    }
};

static int cod_npu_post_load(void *opaque, int version_id)
{
    CodNpuState *s = opaque;

    /* The regions that this process saw begin are not the loaded guest's. */
    s->region_depth = 0;
    if (!npu_valid(&s->core) || s->bus_free < s->core.cycle ||
        s->bus_free >= NPU_CYCLE_MAX || s->waited >= NPU_CYCLE_MAX) {
        error_report(TYPE_COD_NPU ": the saved state is damaged");
        return -EINVAL;
    }
    return 0;
}

const VMStateDescription vmstate_cod_npu = {
    .name = TYPE_COD_NPU,
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = cod_npu_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT32_EQUAL(cpi, CodNpuState,
                             "Give cod-npu the cpi that it was saved with"),
        VMSTATE_UINT64(waited, CodNpuState),
        VMSTATE_UINT64(bus_free, CodNpuState),
        VMSTATE_UINT32(meter_high, CodNpuState),
        VMSTATE_STRUCT(core, CodNpuState, 0, vmstate_core, NpuCore),
        VMSTATE_END_OF_LIST()
    }
};
