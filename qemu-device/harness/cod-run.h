/*
 * Ending a run at an exact instruction
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_MISC_COD_RUN_H
#define HW_MISC_COD_RUN_H

typedef struct CodRun {
    bool ended;
    const char *reason;
    int status;
} CodRun;

/* Stops all harts, and makes QEMU exit.  Only the first call has an effect. */
void cod_run_end(CodRun *run, const char *reason, int status);

#endif
