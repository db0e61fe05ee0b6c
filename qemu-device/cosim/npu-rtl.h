/*
 * Co-simulation: a user's RTL answers each access, and the model checks it.
 *
 * SPDX-License-Identifier: MIT
 */

#ifndef NPU_RTL_H
#define NPU_RTL_H

#include "../check/npu-check.h"
#include "npu-rtl-abi.h"

typedef enum NpuRtlCheck {
    NPU_RTL_EXACT,          /* every value and acknowledge cycle */
    NPU_RTL_VALUES,         /* the known values read from L0C */
    NPU_RTL_OFF,            /* only that requests are answered */
} NpuRtlCheck;

/* The operands that a faulty array might treat as unsigned. */
enum {
    NPU_UNSIGNED_INPUTS = 1 << 0,
    NPU_UNSIGNED_WEIGHTS = 1 << 1,
    NPU_SIGN_CHOICES = 4,
};

/* The last TMUL for a row of L0C. */
typedef struct NpuRowOrigin {
    uint64_t tmuls;         /* summed in the row; 0 if it was never written */
    uint64_t cycle;
    uint8_t a_row;
    bool acc;
    NpuRow input;
    NpuRow weights[NPU_ARRAY_SIZE];
    NpuSums before;
    uint32_t by_signs[NPU_SIGN_CHOICES][NPU_ARRAY_SIZE];
} NpuRowOrigin;

typedef struct NpuRtl {
    const NpuRtlLibrary *library;
    NpuRtlCheck check;
    NpuRowOrigin origins[NPU_L0C_MAX_DEPTH];
} NpuRtl;

/* Each text is a single line.  The last two may be empty. */
typedef struct NpuDifference {
    bool found;
    char access[NPU_TEXT_SIZE];
    char expected[NPU_TEXT_SIZE];
    char actual[NPU_TEXT_SIZE];
    char command[2 * NPU_TEXT_SIZE];
    char hint[NPU_TEXT_SIZE];
} NpuDifference;

/* @wave may be NULL.  Returns NULL, or an error message. */
const char *npu_rtl_open(NpuRtl *rtl, const char *path, NpuRtlCheck check,
                         const char *wave);

/* Makes the access on both, and returns the RTL's reply if it gave one. */
NpuReply npu_rtl_access(NpuRtl *rtl, NpuCore *npu, const NpuAccess *access,
                        NpuDifference *difference);

/* npu-rtl-explain.c */

/* To be called when the model has just accepted a TMUL. */
void npu_rtl_note_tmul(NpuRtl *rtl, const NpuCore *npu);

void npu_rtl_explain(const NpuRtl *rtl, const NpuCore *npu,
                     const NpuAccess *access, NpuReply model, NpuReply actual,
                     NpuDifference *difference);

#endif
