/*
 * The teaching NPU: a user's RTL in the socket
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qapi/error.h"
#include "qobject/qdict.h"
#include "hw/core/cpu.h"
#include "migration/blocker.h"
#include "cod-cpu.h"
#include "cod-npu.h"

bool cod_npu_attach_rtl(CodNpuState *s, Error **errp)
{
    static const char *const checks[] = {
        [NPU_RTL_EXACT] = "exact",
        [NPU_RTL_VALUES] = "values",
        [NPU_RTL_OFF] = "off",
    };
    const char *name = s->rtl_check_name ?: checks[NPU_RTL_EXACT];
    NpuRtlCheck check = 0;
    const char *failure;

    while (!g_str_equal(name, checks[check])) {
        if (++check == ARRAY_SIZE(checks)) {
            error_setg(errp, "rtl-check must be exact, values or off");
            return false;
        }
    }
    s->rtl = g_new0(NpuRtl, 1);
    failure = npu_rtl_open(s->rtl, s->rtl_path, check, s->rtl_wave);
    if (failure) {
        error_setg(errp, "cannot start the RTL: %s", failure);
        return false;
    }
    error_setg(&s->migration_blocker, TYPE_COD_NPU " cannot be saved or "
               "migrated while RTL is attached");
    return migrate_add_blocker(&s->migration_blocker, errp) == 0;
}

static void cod_npu_report_difference(CodNpuState *s, uint64_t cycle,
                                      const NpuDifference *difference)
{
    QDict *event = qdict_new();

    if (!qemu_chr_fe_backend_connected(&s->report)) {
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
    cod_npu_report(s, "difference", event);
}

NpuReply cod_npu_rtl_access(CodNpuState *s, const NpuAccess *access)
{
    NpuReply reply = npu_rtl_access(s->rtl, &s->core, access, &s->difference);

    if (s->difference.found && !s->ended) {
        cod_npu_report_difference(s, access->cycle, &s->difference);
        cod_npu_end_run(s, "rtl-mismatch", COD_EXIT_RTL);
    }
    return reply;
}
