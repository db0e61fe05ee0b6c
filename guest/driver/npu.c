/* SPDX-License-Identifier: MIT
 *
 * The course's single operations on the NPU.
 */
#include "npu_internal.h"

NPU_REPLACEABLE void npu_fill_l0a(const int8_t *A, int stride, int a_base)
{
    npu_fill_block(NPU_L0A_DATA(a_base), A, stride);
}

NPU_REPLACEABLE void npu_fill_l0b(const int8_t *B, int stride)
{
    npu_fill_block(NPU_L0B_DATA(0), B, stride);
}

/* These names mean the functions above, even in a program that replaces them. */
static __typeof__(npu_fill_l0a) own_fill_l0a __attribute__((alias("npu_fill_l0a")));
static __typeof__(npu_fill_l0b) own_fill_l0b __attribute__((alias("npu_fill_l0b")));

/* If you edit those two in a copy of this file, return false here. */
bool npu_fills_can_be_inlined(void)
{
    return npu_fill_l0a == own_fill_l0a && npu_fill_l0b == own_fill_l0b;
}

NPU_REPLACEABLE void npu_read_l0c(int32_t *C, int stride, int c_base)
{
    for (int i = 0; i < 4; i++, C += stride) {
#pragma GCC unroll 4
        for (int j = 0; j < NPU_N_TILE; j++)
            C[j] = (int32_t)npu_bus_read(NPU_L0C_DATA(NPU_N_TILE * (c_base + i) + j));
    }
}

/* By these names the sanitizer tells whether a program has replaced the three functions above. */
NPU_REPLACEABLE __typeof__(npu_fill_l0a) npu_library_fill_l0a
    __attribute__((alias("npu_fill_l0a")));
NPU_REPLACEABLE __typeof__(npu_fill_l0b) npu_library_fill_l0b
    __attribute__((alias("npu_fill_l0b")));
NPU_REPLACEABLE __typeof__(npu_read_l0c) npu_library_read_l0c
    __attribute__((alias("npu_read_l0c")));

NPU_REPLACEABLE void npu_ldtile(void)
{
    npu_bus_write(NPU_REG_CMD, NPU_CMD_LDTILE);
}

NPU_REPLACEABLE void npu_tmul(int a_base, int c_base, int m_rows, int acc)
{
    npu_bus_write(NPU_REG_A_BASE, a_base);
    npu_bus_write(NPU_REG_C_BASE, c_base);
    npu_bus_write(NPU_REG_M_ROWS, m_rows - 1);
    npu_bus_write(NPU_REG_CMD, NPU_CMD_TMUL | (acc ? NPU_CMD_ACC : 0));
}

NPU_REPLACEABLE int npu_busy(void)
{
    return (int)(npu_bus_read(NPU_REG_STATUS) & NPU_STATUS_BUSY);
}

NPU_REPLACEABLE int npu_done(void)
{
    return (int)(npu_bus_read(NPU_REG_STATUS) & NPU_STATUS_DONE);
}

NPU_REPLACEABLE void npu_clear_done(void)
{
    npu_bus_write(NPU_REG_STATUS, NPU_STATUS_DONE);
}
