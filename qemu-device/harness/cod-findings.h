/*
 * Findings: runs the checker on each access, and reports what it finds
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_MISC_COD_FINDINGS_H
#define HW_MISC_COD_FINDINGS_H

#include "../check/npu-check.h"
#include "../hw/cod-npu-hw.h"
#include "cod-report.h"
#include "cod-run.h"

typedef struct CodFindings {
    CodNpuObserver observer;
    char *misuse;               /* property: fail, warn or off */

    CodReport *report;
    CodRun *run;
    bool errors_are_fatal;
    GHashTable *places;
    bool stopped;               /* gdb stopped before the next access */
    NpuFinding stopped_for;
    GStrv guest_texts;          /* of the guest's latest finding */
} CodFindings;

bool cod_findings_realize(CodFindings *s, CodNpuHwState *npu, CodReport *report,
                          CodRun *run, Error **errp);

/*
 * An error that the guest's sanitizer found.  @texts holds its kind, what,
 * board and remedy, and now belongs to @s.
 */
void cod_findings_from_guest(CodFindings *s, GStrv texts, uint64_t cycle);

/* The finding for which gdb was stopped, or NULL. */
QDict *cod_findings_stopped_for(const CodFindings *s);

/* How often each finding occurred, indexed by its id. */
QList *cod_findings_counts(const CodFindings *s);

#endif
