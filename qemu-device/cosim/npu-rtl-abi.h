/*
 * The interface of the shared library that is built from a user's RTL.
 * tools/rtl/bridge.cpp implements it.
 *
 * SPDX-License-Identifier: MIT
 */

#ifndef NPU_RTL_ABI_H
#define NPU_RTL_ABI_H

#include <stdbool.h>
#include <stdint.h>

#define NPU_RTL_SYMBOL "npu_rtl_library_1"

typedef struct NpuRtlRequest {
    uint64_t cycle;
    uint32_t address;
    uint32_t data;
    uint32_t patience;      /* cycles to wait for the acknowledge */
    uint8_t select;
    bool write;
} NpuRtlRequest;

typedef struct NpuRtlAnswer {
    uint64_t ack;
    uint32_t data;
    bool answered;
    const char *failure;    /* NULL, or why the simulation cannot go on */
} NpuRtlAnswer;

/* A library holds one design. */
typedef struct NpuRtlLibrary {
    /* @wave is a file name or NULL.  Returns NULL, or an error message. */
    const char *(*power_on)(const char *wave);
    NpuRtlAnswer (*access)(const NpuRtlRequest *request);
    void (*reset)(uint64_t cycle);
    void (*flush)(void);
} NpuRtlLibrary;

#endif
