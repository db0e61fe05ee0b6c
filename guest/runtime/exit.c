/* SPDX-License-Identifier: MIT
 *
 * How picolibc's exit() and abort() end the program.
 */
#include <signal.h>
#include <unistd.h>

#include "platform.h"

static _Noreturn void finish(int status)
{
    if (status < 0 || status > ABI_EXIT_LAST_GUEST)
        status = ABI_EXIT_LAST_GUEST;
#ifdef NPU_TIMER
    if (npu_runtime_print_regions)
        npu_runtime_print_regions();
#endif
#ifdef NPU_BOARD
    char digits[] = {(char)('0' + status / 100), (char)('0' + status / 10 % 10),
                     (char)('0' + status % 10), '\0'};

    npu_runtime_print("[exit status ");
    npu_runtime_print(&digits[status >= 100 ? 0 : status >= 10 ? 1 : 2]);
    npu_runtime_print("]\n");
#endif
    npu_runtime_stop(status);
}

REPLACEABLE void _exit(int status) __attribute__((alias("finish")));

REPLACEABLE pid_t getpid(void)
{
    return 1;
}

/* abort() ends here. As on POSIX systems, a fatal signal does not call _exit(). */
REPLACEABLE int kill(pid_t pid, int sig)
{
    (void)pid;
    (void)sig;
    finish(ABI_EXIT_LAST_GUEST);
}

/* For C++. GCC refers to this weakly, and a weak reference does not pull a file out of a library,
 * so it is in this file, which programs link anyway. */
REPLACEABLE void __cxa_pure_virtual(void)
{
    npu_runtime_print("a pure virtual function was called\n");
    finish(ABI_EXIT_LAST_GUEST);
}
