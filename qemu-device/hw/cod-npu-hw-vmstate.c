/*
 * The teaching NPU: migration of the hardware state
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "migration/vmstate.h"
#include "cod-npu-hw.h"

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

const VMStateDescription vmstate_cod_npu_core = {
    .name = "cod-npu/core",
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

const VMStateDescription vmstate_cod_npu_bus = {
    .name = "cod-npu/bus",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(waited, CodNpuBus),
        VMSTATE_UINT64(next_request, CodNpuBus),
        VMSTATE_END_OF_LIST()
    }
};

bool cod_npu_hw_state_valid(const CodNpuHwState *s)
{
    return npu_valid(&s->core) && s->bus.next_request >= s->core.cycle &&
           s->bus.next_request < NPU_CYCLE_MAX && s->bus.waited < NPU_CYCLE_MAX;
}
