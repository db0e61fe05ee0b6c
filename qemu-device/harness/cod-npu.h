/*
 * cod-npu: the NPU hardware together with the parts that only an emulator has
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_MISC_COD_NPU_H
#define HW_MISC_COD_NPU_H

#include "../hw/cod-npu-hw.h"
#include "cod-clock.h"
#include "cod-findings.h"
#include "cod-flow.h"
#include "cod-grader.h"
#include "cod-meter.h"
#include "cod-npu-board.h"
#include "cod-products.h"
#include "cod-profiler.h"
#include "cod-recorder.h"
#include "cod-regions.h"
#include "cod-report.h"
#include "cod-rtl.h"
#include "cod-run.h"
#include "cod-sites.h"
#include "cod-timer.h"

OBJECT_DECLARE_SIMPLE_TYPE(CodNpuState, COD_NPU)

/* A part uses only parts above it, and none of them includes this header. */
struct CodNpuState {
    CodNpuHwState parent_obj;

    CodClock clock;
    CodReport report;
    CodRun run;
    CodFindings findings;
    CodRtl rtl;
    CodGrader grader;
    CodSites sites;
    CodRecorder recorder;
    CodRegions regions;
    CodProducts products;
    CodProfiler profiler;
    CodFlow flow;
    CodMeter meter;
    CodTimer timer;

    bool loaded_cpu;    /* the incoming state had a described CPU */
};

#endif
