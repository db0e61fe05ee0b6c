/*
 * A user's RTL as the NPU's backend, compared with the model
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qapi/error.h"
#include "qobject/qdict.h"
#include "hw/core/cpu.h"
#include "migration/blocker.h"
#include "../npu-abi.h"
#include "cod-cpu.h"
#include "cod-npu-board.h"
#include "cod-rtl.h"

static void cod_rtl_report_difference(CodRtl *s, uint64_t cycle,
                                      const NpuDifference *difference)
{
    QDict *event = qdict_new();

    if (!cod_report_connected(s->report)) {
        error_report(TYPE_COD_NPU ": the RTL differs in cycle %" PRIu64
                     ", at %s: expected %s; got %s. %s", cycle,
                     difference->access, difference->expected,
                     difference->actual, difference->hint);
    }
    qdict_put_int(event, "cycle", cycle);
    qdict_put_str(event, "access", difference->access);
    qdict_put_str(event, "expected", difference->expected);
    qdict_put_str(event, "actual", difference->actual);
    qdict_put_str(event, "command", difference->command);
    qdict_put_str(event, "hint", difference->hint);
    if (current_cpu) {
        qdict_put(event, "cpu",
                  cod_cpu_snapshot(current_cpu,
                                   cod_cpu_access_pc(current_cpu)));
    }
    cod_report_send(s->report, "difference", event);
}

static NpuReply cod_rtl_access(CodNpuBackend *backend, NpuCore *core,
                               const NpuAccess *access)
{
    CodRtl *s = container_of(backend, CodRtl, backend);
    NpuReply reply = npu_rtl_access(s->cosim, core, access, &s->difference);

    if (s->difference.found && !s->run->ended) {
        cod_rtl_report_difference(s, access->cycle, &s->difference);
        cod_run_end(s->run, "rtl-mismatch", ABI_EXIT_RTL_MISMATCH);
    }
    return reply;
}

static void cod_rtl_reset(CodNpuBackend *backend, uint64_t cycle)
{
    container_of(backend, CodRtl, backend)->cosim->library->reset(cycle);
}

bool cod_rtl_realize(CodRtl *s, CodNpuHwState *npu, CodReport *report,
                     CodRun *run, Error **errp)
{
    static const char *const checks[] = {
        [NPU_RTL_EXACT] = "exact",
        [NPU_RTL_VALUES] = "values",
        [NPU_RTL_OFF] = "off",
    };
    const char *name = s->check ?: checks[NPU_RTL_EXACT];
    NpuRtlCheck check = 0;
    const char *failure;

    if (!s->path) {
        return true;
    }
    while (!g_str_equal(name, checks[check])) {
        if (++check == ARRAY_SIZE(checks)) {
            error_setg(errp, "rtl-check must be exact, values or off");
            return false;
        }
    }
    s->cosim = g_new0(NpuRtl, 1);
    failure = npu_rtl_open(s->cosim, s->path, check, s->wave);
    if (failure) {
        error_setg(errp, "cannot start the RTL: %s", failure);
        return false;
    }
    s->report = report;
    s->run = run;
    s->backend.access = cod_rtl_access;
    s->backend.reset = cod_rtl_reset;
    cod_npu_hw_set_backend(npu, &s->backend);

    error_setg(&s->migration_blocker, TYPE_COD_NPU " cannot be saved or "
               "migrated while RTL is attached");
    return migrate_add_blocker(&s->migration_blocker, errp) == 0;
}

void cod_rtl_flush(CodRtl *s)
{
    if (s->cosim) {
        s->cosim->library->flush();
    }
}
