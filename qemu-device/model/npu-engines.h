/*
 * What the bus side of the model asks of the two engines.
 *
 * SPDX-License-Identifier: MIT
 */

#ifndef NPU_ENGINES_H
#define NPU_ENGINES_H

#include "npu-core.h"

/* Starts the @engines accepted in the cycle that has just happened. */
void npu_start_engines(NpuCore *npu, unsigned engines, bool acc);

/* To be called before changing anything that a running TMUL has yet to use. */
void npu_disturb_tmul(NpuCore *npu);

#endif
