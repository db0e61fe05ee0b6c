/* SPDX-License-Identifier: MIT
 *
 * How picolibc's exit() and abort() end the program.
 */
#include <signal.h>
#include <unistd.h>

#include "platform.h"

void _exit(int status)
{
    if (status < 0 || status > LAST_PROGRAM_STATUS)
        status = LAST_PROGRAM_STATUS;
#ifdef NPU_BOARD
    char digits[] = {(char)('0' + status / 100), (char)('0' + status / 10 % 10),
                     (char)('0' + status % 10), '\0'};

    npu_runtime_print("[exit status ");
    npu_runtime_print(&digits[status >= 100 ? 0 : status >= 10 ? 1 : 2]);
    npu_runtime_print("]\n");
#endif
    npu_runtime_stop(status);
}

pid_t getpid(void)
{
    return 1;
}

int kill(pid_t pid, int sig)
{
    (void)pid;
    (void)sig;
    _exit(LAST_PROGRAM_STATUS);
}
