/*
 * The teaching NPU: telling the front end and the debugger about the run
 *
 * The report is one JSON object a line, each with an "event" key.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qobject/qdict.h"
#include "qobject/qjson.h"
#include "qobject/qlist.h"
#include "hw/core/cpu.h"
#include "system/runstate.h"
#include "cod-cpu.h"
#include "cod-npu.h"

/* Takes over @event. */
void cod_npu_report(CodNpuState *s, const char *name, QDict *event)
{
    g_autoptr(GString) line = NULL;

    qdict_put_str(event, "event", name);
    line = g_string_append_c(qobject_to_json(QOBJECT(event)), '\n');
    qemu_chr_fe_write_all(&s->report, (uint8_t *)line->str, line->len);
    qobject_unref(event);
}

QDict *cod_npu_totals_dict(const CodNpuTotals *totals)
{
    static const char *const names[COD_NPU_COUNTERS] = {
        "cycles", "instructions", "reads", "writes", "ldtile", "tmul",
        "tmul_rows",
    };
    QDict *dict = qdict_new();

    for (int i = 0; i < COD_NPU_COUNTERS; i++) {
        qdict_put_int(dict, names[i], totals->count[i]);
    }
    return dict;
}

/* In both lists, null stands for a value that is not known. */
static QList *cod_npu_rows_list(const NpuRow *rows, unsigned count)
{
    QList *list = qlist_new();

    for (unsigned i = 0; i < count; i++) {
        QList *row = qlist_new();

        for (unsigned j = 0; j < NPU_ARRAY_SIZE; j++) {
            if (rows[i].known) {
                qlist_append_int(row, npu_element(rows[i], j));
            } else {
                qlist_append_null(row);
            }
        }
        qlist_append(list, row);
    }
    return list;
}

static QList *cod_npu_sums_list(const NpuSums *sums)
{
    QList *list = qlist_new();

    for (unsigned i = 0; i < NPU_L0C_ROWS; i++) {
        QList *row = qlist_new();

        for (unsigned j = 0; j < NPU_ARRAY_SIZE; j++) {
            if (sums[i].known & BIT(j)) {
                qlist_append_int(row, (int32_t)sums[i].lane[j]);
            } else {
                qlist_append_null(row);
            }
        }
        qlist_append(list, row);
    }
    return list;
}

/* What the engines are doing, in words. */
static QList *cod_npu_running_list(const NpuCore *npu)
{
    QList *list = qlist_new();
    char text[NPU_TEXT_SIZE];

    for (unsigned engine = NPU_LDTILE; engine <= NPU_TMUL; engine <<= 1) {
        if (npu_busy_engines(npu, npu->cycle) & engine) {
            npu_describe_command(npu, engine, text, sizeof(text));
            qlist_append_str(list, text);
        }
    }
    return list;
}

QDict *cod_npu_state_dict(CodNpuState *s)
{
    g_autofree NpuCore *npu = g_new(NpuCore, 1);
    CodNpuTotals totals = cod_npu_totals(s);
    QDict *dict = qdict_new();

    cod_npu_look(s, npu);
    qdict_put(dict, "totals", cod_npu_totals_dict(&totals));
    qdict_put(dict, "running", cod_npu_running_list(npu));
    qdict_put_bool(dict, "done", npu->done);
    qdict_put_int(dict, "a_base", npu->a_base);
    qdict_put_int(dict, "b_base", npu->b_base);
    qdict_put_int(dict, "c_base", npu->c_base);
    qdict_put_int(dict, "m_rows", npu->m_rows);
    qdict_put(dict, "l0a", cod_npu_rows_list(npu->l0a, NPU_L0A_ROWS));
    qdict_put(dict, "l0b", cod_npu_rows_list(npu->l0b, NPU_L0B_ROWS));
    qdict_put(dict, "weights",
              cod_npu_rows_list(npu->weights, NPU_ARRAY_SIZE));
    qdict_put(dict, "l0c", cod_npu_sums_list(npu->l0c));
    if (s->retrying) {
        qdict_put(dict, "stopped_for", cod_npu_finding_dict(&s->stopped_for));
    }
    return dict;
}

static QList *cod_npu_regions_list(CodNpuState *s)
{
    QList *list = qlist_new();

    for (guint i = 0; i < s->regions->len; i++) {
        CodNpuRegion *region = s->regions->pdata[i];
        QDict *dict = cod_npu_totals_dict(&region->totals);

        qdict_put_str(dict, "name", region->name);
        qdict_put_int(dict, "runs", region->runs);
        qlist_append(list, dict);
    }
    return list;
}

/* Sent at every stop of the machine.  The last one describes the whole run. */
void cod_npu_report_summary(CodNpuState *s)
{
    QDict *event;

    if (!qemu_chr_fe_backend_connected(&s->report)) {
        return;
    }
    event = cod_npu_state_dict(s);
    qdict_put(event, "finding_counts", cod_npu_finding_counts(s));
    qdict_put(event, "regions", cod_npu_regions_list(s));
    qdict_put(event, "cpu", cod_cpu_snapshot(first_cpu, cod_cpu_pc(first_cpu)));
    qdict_put_bool(event, "trace_failed", s->trace_failed);
    if (s->ended) {
        qdict_put_str(event, "reason", s->end_reason);
        qdict_put_int(event, "status", s->end_status);
    }
    cod_npu_report(s, "summary", event);
}

void cod_npu_end_run(CodNpuState *s, const char *reason, int status)
{
    CPUState *cpu;

    if (s->ended) {
        return;
    }
    s->ended = true;
    s->end_reason = reason;
    s->end_status = status;
    qemu_system_shutdown_request_with_code(SHUTDOWN_CAUSE_GUEST_SHUTDOWN,
                                           status);
    /*
     * Or the guest runs on until the main loop wakes, and may exit first.
     * cpu_pause() would let the summary be taken before icount is up to date.
     */
    CPU_FOREACH(cpu) {
        cpu->stop = true;
        cpu_exit(cpu);
    }
}
