/* SPDX-License-Identifier: MIT
 *
 * picolibc's <time.h>, plus the POSIX names that it leaves out on bare metal. See ../clock.c.
 */
#pragma GCC system_header

#include_next <time.h>

#ifndef NPU_TIME_H
#define NPU_TIME_H

#ifndef CLOCK_PROCESS_CPUTIME_ID
#define CLOCK_PROCESS_CPUTIME_ID ((clockid_t)2)
#endif
#ifndef CLOCK_MONOTONIC
#define CLOCK_MONOTONIC ((clockid_t)4)
#endif

#ifdef __cplusplus
extern "C" {
#endif

int clock_gettime(clockid_t id, struct timespec *now);
int nanosleep(const struct timespec *duration, struct timespec *remaining);

/* The rate at which the clocks take npu_cycles() to count. */
unsigned long npu_cpu_hertz(void);

#ifdef __cplusplus
}
#endif

#endif
