/* SPDX-License-Identifier: MIT
 *
 * The course text's function names, with the arguments of npu.h. For the text's own arguments, use
 * npu_course.h instead.
 */
#ifndef COURSE_NAMES_H
#define COURSE_NAMES_H

#include "npu.h"

#define npu_transfer_l0a npu_fill_l0a
#define npu_transfer_l0b npu_fill_l0b
#define npu_transfer_l0c npu_read_l0c

static inline void wait_until_idle(void)
{
    while (npu_busy()) {
    }
}

/* In the text both commands wait. A macro is not expanded again inside itself. */
#define npu_ldtile() (npu_ldtile(), wait_until_idle())
#define npu_tmul(a_base, c_base, rows, acc) (npu_tmul(a_base, c_base, rows, acc), wait_until_idle())

#endif
