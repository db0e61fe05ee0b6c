/*
 * The two engines, as the bus side of the model uses them.
 *
 * SPDX-License-Identifier: MIT
 */

#ifndef NPU_ENGINES_H
#define NPU_ENGINES_H

#include "npu-core.h"

/* Starts the @engines accepted in the cycle that has just happened. */
void npu_start_engines(NpuCore *npu, unsigned engines, bool acc);

/* Call this before changing any data that a running TMUL still needs. */
void npu_switch_tmul_to_steps(NpuCore *npu);

/* Call before the TMUL's row @i lands, if that leaves unknown lanes. */
void npu_note_junk(NpuCore *npu, unsigned i);

/* A reset has stopped the TMUL before it wrote this row of L0C. */
void npu_note_cut_short(NpuCore *npu, unsigned row);

#endif
