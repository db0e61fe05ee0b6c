/*
 * Running a user's RTL in lock-step with the model.
 *
 * SPDX-License-Identifier: MIT
 */

#include <dlfcn.h>
#include <stdio.h>

#include "npu-rtl.h"

/* The course's RTL never takes more than 66 cycles. */
enum { TIMEOUT_CYCLES = 100000 };

const char *npu_rtl_open(NpuRtl *rtl, const char *path, NpuRtlCheck check,
                         const char *wave)
{
    void *handle = dlopen(path, RTLD_NOW);

    rtl->check = check;
    rtl->library = handle ? dlsym(handle, NPU_RTL_SYMBOL) : NULL;
    return rtl->library ? rtl->library->power_on(wave) : dlerror();
}

static NpuRtlAnswer ask_rtl(const NpuRtl *rtl, const NpuAccess *access,
                            NpuReply model)
{
    unsigned byte = access->offset % 4;
    uint32_t mask = npu_size_mask(access->size);
    bool should_hang = model.hangs && rtl->check != NPU_RTL_OFF;
    NpuRtlRequest request = {
        .cycle = access->cycle,
        .address = NPU_ADDRESS + access->offset,
        .data = (access->value & mask) << (8 * byte),
        /* For a read that should hang, wait only as long as the model. */
        .patience = should_hang ? model.ack - access->cycle : TIMEOUT_CYCLES,
        .select = ((1u << access->size) - 1) << byte,
        .write = access->write,
    };
    NpuRtlAnswer answer = rtl->library->access(&request);

    answer.data = access->write ? 0 : (answer.data >> (8 * byte)) & mask;
    return answer;
}

static bool differs(const NpuRtl *rtl, const NpuCore *npu,
                    const NpuAccess *access, NpuReply model, NpuReply actual)
{
    uint32_t offset = access->offset;

    if (rtl->check == NPU_RTL_EXACT) {
        return !npu_same_reply(model, actual);
    }
    if (actual.hangs) {
        return rtl->check == NPU_RTL_OFF || !model.hangs;
    }
    return rtl->check == NPU_RTL_VALUES && !access->write &&
           npu_in_l0c(npu, offset) && model.value != actual.value &&
           (npu->l0c[npu_row_at(offset)].known >> npu_lane_at(offset) & 1);
}

/* Faster hardware has reported that it is idle, so make the model idle too. */
static void finish_early(NpuCore *npu)
{
    uint64_t cycle = npu->cycle;

    npu_advance(npu, npu_idle_cycle(npu));
    npu->cycle = cycle;
}

NpuReply npu_rtl_access(NpuRtl *rtl, NpuCore *npu, const NpuAccess *access,
                        NpuDifference *difference)
{
    uint64_t tmuls = npu->count.tmul;
    NpuReply model = npu_access(npu, access);
    NpuRtlAnswer answer = ask_rtl(rtl, access, model);
    NpuReply actual = { answer.ack, answer.data, !answer.answered };

    if (npu->count.tmul != tmuls && rtl->check != NPU_RTL_OFF) {
        npu_rtl_note_tmul(rtl, npu);
    }
    difference->found = answer.failure ||
                        differs(rtl, npu, access, model, actual);
    if (difference->found) {
        npu_rtl_explain(rtl, npu, access, model, actual, difference);
    }
    if (answer.failure) {
        snprintf(difference->actual, sizeof(difference->actual), "%s",
                 answer.failure);
        difference->hint[0] = '\0';
    }
    if (actual.hangs) {
        return model;
    }
    if (rtl->check != NPU_RTL_EXACT && !access->write &&
        access->offset == NPU_STATUS && !(actual.value & NPU_BUSY)) {
        finish_early(npu);
    }
    return actual;
}
