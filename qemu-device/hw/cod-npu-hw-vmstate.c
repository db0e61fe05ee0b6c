/*
 * The teaching NPU: migration of the hardware state
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qapi/error.h"
#include "migration/qemu-file-types.h"
#include "migration/vmstate.h"
#include "cod-npu-hw.h"

/* The main section has what the default depths need: 8 bits of a C_BASE. */
static int get_low_byte(QEMUFile *f, void *value, size_t size,
                        const VMStateField *field)
{
    *(uint16_t *)value = qemu_get_byte(f);
    return 0;
}

static int put_low_byte(QEMUFile *f, void *value, size_t size,
                        const VMStateField *field, JSONWriter *vmdesc)
{
    qemu_put_byte(f, *(uint16_t *)value);
    return 0;
}

static const VMStateInfo vmstate_info_low_byte = {
    .name = "uint8",
    .get = get_low_byte,
    .put = put_low_byte,
};

#define VMSTATE_LOW_BYTE(_field, _state) {                      \
    .name = stringify(_field),                                  \
    .size = sizeof(uint8_t),                                    \
    .info = &vmstate_info_low_byte,                             \
    .flags = VMS_SINGLE,                                        \
    .offset = vmstate_offset_value(_state, _field, uint16_t),   \
}

static const VMStateDescription vmstate_row = {
    .name = "cod-npu/row",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT32(word, NpuRow),
        VMSTATE_BOOL(known, NpuRow),
        VMSTATE_END_OF_LIST()
    }
};

static const VMStateDescription vmstate_sums = {
    .name = "cod-npu/sums",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT32_ARRAY(lane, NpuSums, NPU_ARRAY_SIZE),
        VMSTATE_UINT8(known, NpuSums),
        VMSTATE_END_OF_LIST()
    }
};

static const VMStateDescription vmstate_ldtile = {
    .name = "cod-npu/ldtile",
    .fields = (const VMStateField[]) {
        VMSTATE_BOOL(active, NpuLdtile),
        VMSTATE_UINT64(start, NpuLdtile),
        VMSTATE_UINT8(b_base, NpuLdtile),
        VMSTATE_STRUCT(fetched, NpuLdtile, 0, vmstate_row, NpuRow),
        VMSTATE_END_OF_LIST()
    }
};

static const VMStateDescription vmstate_tmul = {
    .name = "cod-npu/tmul",
    .fields = (const VMStateField[]) {
        VMSTATE_BOOL(active, NpuTmul),
        VMSTATE_UINT64(start, NpuTmul),
        VMSTATE_UINT8(a_base, NpuTmul),
        VMSTATE_LOW_BYTE(c_base, NpuTmul),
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

const VMStateDescription vmstate_cod_npu_core = {
    .name = "cod-npu/core",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(cycle, NpuCore),
        VMSTATE_UINT8(a_base, NpuCore),
        VMSTATE_UINT8(b_base, NpuCore),
        VMSTATE_LOW_BYTE(c_base, NpuCore),
        VMSTATE_UINT8(m_rows, NpuCore),
        VMSTATE_BOOL(done, NpuCore),
        VMSTATE_STRUCT(ldtile, NpuCore, 0, vmstate_ldtile, NpuLdtile),
        VMSTATE_STRUCT(tmul, NpuCore, 0, vmstate_tmul, NpuTmul),
        VMSTATE_STRUCT_ARRAY(weights, NpuCore, NPU_ARRAY_SIZE, 0,
                             vmstate_row, NpuRow),
        VMSTATE_STRUCT_SUB_ARRAY(l0a, NpuCore, 0, NPU_L0A_DEFAULT_DEPTH, 0,
                                 vmstate_row, NpuRow),
        VMSTATE_STRUCT_SUB_ARRAY(l0b, NpuCore, 0, NPU_L0B_DEFAULT_DEPTH, 0,
                                 vmstate_row, NpuRow),
        VMSTATE_STRUCT_SUB_ARRAY(l0c, NpuCore, 0, NPU_L0C_DEFAULT_DEPTH, 0,
                                 vmstate_sums, NpuSums),
        VMSTATE_UINT64(count.reads, NpuCore),
        VMSTATE_UINT64(count.writes, NpuCore),
        VMSTATE_UINT64(count.ldtile, NpuCore),
        VMSTATE_UINT64(count.tmul, NpuCore),
        VMSTATE_UINT64(count.tmul_rows, NpuCore),
        VMSTATE_END_OF_LIST()
    }
};

const VMStateDescription vmstate_cod_npu_bus = {
    .name = "cod-npu/bus",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(waited, CodNpuBus),
        VMSTATE_UINT64(next_request, CodNpuBus),
        VMSTATE_END_OF_LIST()
    }
};

static bool cod_npu_hw_has_other_depths(void *opaque)
{
    return !npu_depths_are_default(COD_NPU_HW(opaque)->core.depths);
}

static int cod_npu_hw_depths_pre_save(void *opaque)
{
    CodNpuHwState *s = opaque;

    s->saved_depths = s->core.depths;
    return 0;
}

const VMStateDescription vmstate_cod_npu_depths = {
    .name = "cod-npu/depths",
    .version_id = 1,
    .minimum_version_id = 1,
    .needed = cod_npu_hw_has_other_depths,
    .pre_save = cod_npu_hw_depths_pre_save,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT32(saved_depths.l0a, CodNpuHwState),
        VMSTATE_UINT32(saved_depths.l0b, CodNpuHwState),
        VMSTATE_UINT32(saved_depths.l0c, CodNpuHwState),
        VMSTATE_UINT16(core.c_base, CodNpuHwState),
        VMSTATE_UINT16(core.tmul.c_base, CodNpuHwState),
        VMSTATE_STRUCT_SUB_ARRAY(core.l0b, CodNpuHwState, NPU_L0B_DEFAULT_DEPTH,
                                 NPU_L0B_MAX_DEPTH - NPU_L0B_DEFAULT_DEPTH, 0,
                                 vmstate_row, NpuRow),
        VMSTATE_STRUCT_SUB_ARRAY(core.l0c, CodNpuHwState, NPU_L0C_DEFAULT_DEPTH,
                                 NPU_L0C_MAX_DEPTH - NPU_L0C_DEFAULT_DEPTH, 0,
                                 vmstate_sums, NpuSums),
        VMSTATE_END_OF_LIST()
    }
};

void cod_npu_hw_pre_load(CodNpuHwState *s)
{
    s->saved_depths = (NpuDepths) NPU_DEFAULT_DEPTHS;
}

bool cod_npu_hw_post_load(CodNpuHwState *s, Error **errp)
{
    NpuDepths saved = s->saved_depths;

    if (!npu_same_depths(saved, s->core.depths)) {
        error_setg(errp, "give it the depths that it was saved with: "
                   "l0a-depth=%" PRIu32 ",l0b-depth=%" PRIu32
                   ",l0c-depth=%" PRIu32, saved.l0a, saved.l0b, saved.l0c);
    } else if (!npu_valid(&s->core) || s->bus.next_request < s->core.cycle ||
               s->bus.next_request >= NPU_CYCLE_MAX ||
               s->bus.waited >= NPU_CYCLE_MAX) {
        error_setg(errp, "the saved state is damaged");
    } else {
        return true;
    }
    /* The monitor can still look at the device, so leave a valid state. */
    s->core = (NpuCore) { .depths = s->core.depths };
    s->bus = (CodNpuBus) { 0 };
    return false;
}
