/*
 * Describes a difference between the RTL and the model, and names a common
 * mistake that would cause it, if there is one.
 *
 * SPDX-License-Identifier: MIT
 */

#include <inttypes.h>
#include <stdio.h>

#include "npu-rtl.h"

static int element(NpuRow row, unsigned index, bool as_unsigned)
{
    return npu_element(row, index) & (as_unsigned ? 0xff : -1);
}

static uint32_t product(const NpuRowOrigin *origin, unsigned lane,
                        unsigned signs)
{
    uint32_t sum = 0;

    for (unsigned k = 0; k < NPU_ARRAY_SIZE; k++) {
        sum += element(origin->input, k, signs & NPU_UNSIGNED_INPUTS) *
               element(origin->weights[k], lane, signs & NPU_UNSIGNED_WEIGHTS);
    }
    return sum;
}

void npu_rtl_note_tmul(NpuRtl *rtl, const NpuCore *npu)
{
    const NpuTmul *tmul = &npu->tmul;

    for (unsigned i = 0; i < tmul->rows; i++) {
        unsigned row = npu_wrap(tmul->c_base + i, npu->depths.l0c);
        NpuRowOrigin *origin = &rtl->origins[row];

        if (!tmul->acc) {
            *origin = (NpuRowOrigin) { 0 };
        }
        origin->tmuls++;
        origin->cycle = tmul->start;
        origin->a_row = npu_wrap(tmul->a_base + i, npu->depths.l0a);
        origin->acc = tmul->acc;
        origin->input = npu->l0a[origin->a_row];
        origin->before = npu->l0c[row];
        for (unsigned k = 0; k < NPU_ARRAY_SIZE; k++) {
            origin->weights[k] = npu->weights[k];
        }
        for (unsigned signs = 1; signs < NPU_SIGN_CHOICES; signs++) {
            for (unsigned j = 0; j < NPU_ARRAY_SIZE; j++) {
                origin->by_signs[signs][j] += product(origin, j, signs);
            }
        }
    }
}

static void describe_reply(const NpuAccess *access, NpuReply reply,
                           char text[NPU_TEXT_SIZE])
{
    static const char *const status_bits[] = {
        " (idle)", " (BUSY)", " (DONE)", " (BUSY and DONE)",
    };

    if (reply.hangs) {
        snprintf(text, NPU_TEXT_SIZE, "no acknowledge");
    } else if (access->write) {
        snprintf(text, NPU_TEXT_SIZE, "acknowledged in cycle %" PRIu64,
                 reply.ack);
    } else {
        snprintf(text, NPU_TEXT_SIZE, "%" PRId32 " = 0x%08" PRIx32 "%s, "
                 "acknowledged in cycle %" PRIu64, (int32_t)reply.value,
                 reply.value,
                 access->offset == NPU_STATUS ? status_bits[reply.value % 4]
                                              : "", reply.ack);
    }
}

static void describe_origin(const NpuRowOrigin *origin, unsigned lane,
                            char *text, size_t size)
{
    const NpuRow *w = origin->weights;
    char old[96] = "";

    if (origin->acc) {
        snprintf(old, sizeof(old), ", added with ACC to %" PRId32 " from %"
                 PRIu64 " earlier TMUL(s)", (int32_t)origin->before.lane[lane],
                 origin->tmuls - 1);
    }
    snprintf(text, size, "the TMUL of cycle %" PRIu64 ": L0A row %d = "
             "[%d, %d, %d, %d] times weight column %u = [%d, %d, %d, %d]%s",
             origin->cycle, origin->a_row, npu_element(origin->input, 0),
             npu_element(origin->input, 1), npu_element(origin->input, 2),
             npu_element(origin->input, 3), lane, npu_element(w[0], lane),
             npu_element(w[1], lane), npu_element(w[2], lane),
             npu_element(w[3], lane), old);
}

static void guess_from_result(const NpuRowOrigin *origin, const NpuSums *row,
                              unsigned lane, uint32_t actual,
                              char hint[NPU_TEXT_SIZE])
{
    static const char *const as_unsigned[NPU_SIGN_CHOICES] = {
        NULL, "A", "the weights", "both operands",
    };

    if (origin->acc && actual == product(origin, lane, 0)) {
        snprintf(hint, NPU_TEXT_SIZE, "That is the last product alone, as if "
                 "ACC were ignored.");
        return;
    }
    for (unsigned signs = NPU_SIGN_CHOICES - 1; signs > 0; signs--) {
        if (actual == origin->by_signs[signs][lane]) {
            snprintf(hint, NPU_TEXT_SIZE, "That is the result with %s taken "
                     "as unsigned.", as_unsigned[signs]);
            return;
        }
    }
    for (unsigned j = 0; j < NPU_ARRAY_SIZE && actual != 0; j++) {
        if (actual == row->lane[j]) {
            snprintf(hint, NPU_TEXT_SIZE, "That is the value of lane %u, as if "
                     "lanes were swapped.", j);
            return;
        }
    }
    if (actual == origin->before.lane[lane]) {
        snprintf(hint, NPU_TEXT_SIZE, "That is what the row held before this "
                 "TMUL.");
    }
}

static const char *guess_from_bus(const NpuAccess *access, NpuReply model,
                                  NpuReply actual)
{
    uint32_t wrong_bits = model.value ^ actual.value;

    if (actual.hangs) {
        return "The request is never acknowledged, so the CPU would hang.";
    }
    if (model.hangs) {
        return "The course's NPU does not answer this read. For hardware with "
               "new registers, use --rtl-check off.";
    }
    if (wrong_bits == 0) {
        return "Only the timing differs. --rtl-check values accepts that.";
    }
    if (access->offset != NPU_STATUS) {
        return "";
    }
    if (wrong_bits & NPU_BUSY) {
        return model.value & NPU_BUSY ? "BUSY falls too early, or never rose."
                                      : "BUSY is still set after the command "
                                        "should be over.";
    }
    if (wrong_bits & NPU_DONE) {
        return model.value & NPU_DONE ? "DONE is late, or was lost."
                                      : "DONE is early, or was not cleared.";
    }
    return "The other bits of STATUS should be zero.";
}

/* The engine that is, or was, the last to be busy; 0 if neither has run. */
static unsigned last_engine(const NpuCore *npu)
{
    uint64_t ldtile = npu->count.ldtile ? npu_ldtile_last_busy(npu) : 0;
    uint64_t tmul = npu->count.tmul ? npu_tmul_last_busy(npu) : 0;

    return tmul > ldtile ? NPU_TMUL : ldtile ? NPU_LDTILE : 0;
}

void npu_rtl_explain(const NpuRtl *rtl, const NpuCore *npu,
                     const NpuAccess *access, NpuReply model, NpuReply actual,
                     NpuDifference *difference)
{
    uint32_t offset = access->offset;
    char place[32];

    *difference = (NpuDifference) { .found = true };
    npu_describe_place(npu, offset, place, sizeof(place));
    if (access->write) {
        snprintf(difference->access, NPU_TEXT_SIZE, "a write of 0x%08" PRIx32
                 " to %s", access->value, place);
    } else {
        snprintf(difference->access, NPU_TEXT_SIZE, "a read of %s", place);
    }
    describe_reply(access, model, difference->expected);
    if (rtl->check == NPU_RTL_OFF) {
        snprintf(difference->expected, NPU_TEXT_SIZE, "an acknowledge");
    }
    describe_reply(access, actual, difference->actual);
    snprintf(difference->hint, NPU_TEXT_SIZE, "%s",
             guess_from_bus(access, model, actual));

    if (access->write) {
        return;
    }
    if (npu_in_l0c(npu, offset) && rtl->origins[npu_row_at(offset)].tmuls) {
        const NpuRowOrigin *origin = &rtl->origins[npu_row_at(offset)];

        describe_origin(origin, npu_lane_at(offset), difference->command,
                        sizeof(difference->command));
        if (!actual.hangs && actual.value != model.value) {
            guess_from_result(origin, &npu->l0c[npu_row_at(offset)],
                              npu_lane_at(offset), actual.value,
                              difference->hint);
        }
    } else if (offset == NPU_STATUS && last_engine(npu)) {
        npu_describe_command(npu, last_engine(npu), difference->command,
                             sizeof(difference->command));
    }
}
