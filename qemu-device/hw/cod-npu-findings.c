/*
 * The teaching NPU: what becomes of the checker's findings
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qemu/log.h"
#include "qobject/qdict.h"
#include "qobject/qlist.h"
#include "hw/core/cpu.h"
#include "cod-cpu.h"
#include "cod-npu.h"
#include "trace.h"

/* Past this, new places are counted together, so that memory stays flat. */
#define MAX_PLACES 1000

/* One kind of finding, from one instruction, by one chain of calls. */
typedef struct CodNpuPlace {
    uint64_t key;
    uint64_t count;
    unsigned id;
} CodNpuPlace;

static CodNpuPlace *cod_npu_find_place(CodNpuState *s, NpuKind kind,
                                       uint32_t pc)
{
    uint32_t chain = current_cpu ? cod_cpu_call_chain_hash(current_cpu) : 0;
    uint64_t key = (uint64_t)pc << 32 | chain << 4 | kind;
    CodNpuPlace *place = g_hash_table_lookup(s->places, &key);

    QEMU_BUILD_BUG_ON(NPU_KIND_COUNT > 1 << 4);
    if (!place && g_hash_table_size(s->places) >= MAX_PLACES) {
        key = kind;
        place = g_hash_table_lookup(s->places, &key);
    }
    if (!place) {
        place = g_new0(CodNpuPlace, 1);
        place->key = key;
        place->id = g_hash_table_size(s->places);
        g_hash_table_insert(s->places, &place->key, place);
    }
    return place;
}

QDict *cod_npu_finding_dict(const NpuFinding *finding)
{
    QDict *dict = qdict_new();

    qdict_put_str(dict, "kind", finding->kind);
    qdict_put_str(dict, "level", finding->level);
    qdict_put_str(dict, "what", finding->what);
    qdict_put_str(dict, "board", finding->board);
    qdict_put_str(dict, "remedy", finding->remedy);
    return dict;
}

static void cod_npu_announce(CodNpuState *s, const NpuAccess *access,
                             NpuKind kind, uint32_t pc, unsigned id)
{
    bool fatal = s->misuse == COD_NPU_MISUSE_FAIL &&
                 (NPU_KIND_BIT(kind) & NPU_ERRORS);
    g_autofree char *where =
        current_cpu ? g_strdup_printf(", pc 0x%08x", pc) : g_strdup("");
    g_autofree char *text = NULL;
    NpuFinding finding;
    QDict *event;

    npu_explain(&s->core, access, kind, &finding);
    trace_cod_npu_finding(access->cycle, finding.kind);

    text = g_strdup_printf(TYPE_COD_NPU ": %s: %s (cycle %" PRIu64 "%s): "
                           "%s %s %s", finding.level, finding.kind,
                           access->cycle, where, finding.what, finding.board,
                           finding.remedy);
    if (fatal && !qemu_chr_fe_backend_connected(&s->report)) {
        error_report("%s", text);
    } else {
        qemu_log_mask(LOG_GUEST_ERROR, "%s\n", text);
    }

    event = cod_npu_finding_dict(&finding);
    qdict_put_int(event, "id", id);
    qdict_put_int(event, "cycle", access->cycle);
    if (current_cpu) {
        qdict_put(event, "cpu", cod_cpu_snapshot(current_cpu, pc));
    }
    cod_npu_report(s, "finding", event);
}

void cod_npu_raise(CodNpuState *s, const NpuAccess *access, unsigned kinds)
{
    uint32_t pc = current_cpu ? cod_cpu_access_pc(current_cpu) : 0;

    if (s->retrying || s->ended) {
        return;
    }
    for (NpuKind kind = 0; kind < NPU_KIND_COUNT; kind++) {
        if (kinds & NPU_KIND_BIT(kind)) {
            CodNpuPlace *place = cod_npu_find_place(s, kind, pc);

            if (place->count++ == 0) {
                cod_npu_announce(s, access, kind, pc, place->id);
            }
        }
    }

    if (s->misuse != COD_NPU_MISUSE_FAIL || !(kinds & NPU_ERRORS)) {
        return;
    }
    if (current_cpu && cod_cpu_debugger_attached()) {
        s->retrying = true;
        npu_explain(&s->core, access, ctz32(kinds), &s->stopped_for);
        cod_cpu_stop_before_access(current_cpu);
    } else {
        cod_npu_end_run(s, "misuse", COD_EXIT_MISUSE);
    }
}

/* How often each finding was raised, by its id. */
QList *cod_npu_finding_counts(CodNpuState *s)
{
    unsigned places = g_hash_table_size(s->places);
    g_autofree uint64_t *counts = g_new(uint64_t, places);
    QList *list = qlist_new();
    GHashTableIter iter;
    gpointer value;

    g_hash_table_iter_init(&iter, s->places);
    while (g_hash_table_iter_next(&iter, NULL, &value)) {
        CodNpuPlace *place = value;

        counts[place->id] = place->count;
    }
    for (unsigned id = 0; id < places; id++) {
        qlist_append_int(list, counts[id]);
    }
    return list;
}
