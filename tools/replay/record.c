/* SPDX-License-Identifier: MIT
 *
 * Usage: npu-record [--depths=A,B,C] FROM TO MOST-CYCLES CHANGES-FILE ACCESSES-FILE <TRACE
 *
 * Plays a trace a cycle at a time, and records a window of it for the viewer. The two files are
 * arrays of the structures below, in cycles from the start of the window. Commands, findings, the
 * guest's notes and the window itself are sent as events.
 */
#include <stdlib.h>
#include <string.h>

#include "events.h"
#include "products.h"
#include "signals.h"

typedef struct {
    uint32_t cycle, signal, value;
} change_t;

typedef struct {
    uint32_t cycle, ack, offset, value, write, hangs;
} access_t;

enum {
    LONGEST_WINDOW = 2000000000,
    MOST_FINDINGS = 2000,
    LONGEST_COMMAND = 80,
};

static NpuCore npu = {.depths = NPU_DEFAULT_DEPTHS, .always_step = true};
static NpuCore checked; /* answers the accesses, to be compared with the trace */
static signals_t shown, now;
static FILE *changes, *accesses;

static uint64_t from, to, cycles_left;
static uint64_t last_cycle;  /* the last that was recorded */
static uint64_t quiet_cycle; /* from here on, nothing happens unless an engine runs */
static uint64_t findings;
static bool full;

static bool in_window(uint64_t cycle)
{
    return cycle >= from && cycle <= to;
}

/* Returns the number of the signal after these. */
static uint32_t record_words(uint64_t cycle, uint32_t first, uint32_t *before,
                             const uint32_t *after, uint32_t count)
{
    if (memcmp(before, after, count * sizeof *after) == 0)
        return first + count;
    for (uint32_t i = 0; i < count; i++) {
        if (before[i] != after[i])
            fwrite(&(change_t){cycle - from, first + i, after[i]}, sizeof(change_t), 1, changes);
        before[i] = after[i];
    }
    return first + count;
}

static void record_changes(uint64_t cycle)
{
    uint32_t signal = 0;

#define RECORD_SIGNAL(name, count)                                                                 \
    signal = record_words(cycle, signal, shown.name, now.name, count);
    EACH_SIGNAL(RECORD_SIGNAL, npu.depths)
    last_cycle = cycle;
}

/* One cycle, with the write or the reset that happens in it, if any. */
static void run_cycle(const NpuEvent *event)
{
    uint64_t cycle = npu.cycle;

    if (in_window(cycle) && (cycles_left-- == 0 || cycle - from > LONGEST_WINDOW)) {
        full = true;
        to = last_cycle;
    }
    if (in_window(cycle))
        signals_before_cycle(&now, &npu);
    if (event && event->type == NPU_EVENT_ACCESS)
        npu_access(&npu, &event->access);
    npu_advance(&npu, cycle + 1);
    if (in_window(cycle)) {
        signals_after_cycle(&now, &npu);
        record_changes(cycle);
    }
    if (event && event->type == NPU_EVENT_RESET)
        npu_reset(&npu, cycle);
    if ((event || npu_idle_cycle(&npu)) && quiet_cycle < cycle + 3)
        quiet_cycle = cycle + 3;
}

static void run_until(uint64_t cycle)
{
    if (npu.cycle < from)
        npu_advance(&npu, cycle < from ? cycle : from);
    while (npu.cycle < cycle && npu.cycle <= to && (npu.cycle < quiet_cycle || npu.cycle == from))
        run_cycle(NULL);
    npu_advance(&npu, cycle);
}

static void send_findings(const NpuAccess *access, uint64_t line)
{
    unsigned kinds = npu_check(&npu, access);
    NpuFinding f;

    for (NpuKind kind = 0; kind < NPU_KIND_COUNT; kind++) {
        if ((kinds & NPU_KIND_BIT(kind)) && findings++ < MOST_FINDINGS) {
            npu_explain(&npu, access, kind, &f);
            send_finding(&f, access->cycle, line, 1);
        }
    }
}

static void send_commands(uint64_t cycle)
{
    const NpuTmul *tmul = &npu.tmul;

    if (npu.ldtile.active && npu.ldtile.start == cycle) {
        products_ldtile();
        send_event("ldtile", json_pack("{s:I, s:I, s:i}", "cycle", cycle, "last_busy",
                                       npu_ldtile_last_busy(&npu), "b_base", npu.ldtile.b_base));
    }
    if (tmul->active && tmul->start == cycle) {
        json_t *event = json_pack("{s:I, s:I, s:i, s:i, s:i, s:b}", "cycle", cycle, "last_busy",
                                  npu_tmul_last_busy(&npu), "a_base", tmul->a_base, "c_base",
                                  tmul->c_base, "rows", tmul->rows, "acc", tmul->acc);

        products_tmul(&npu, event);
        send_event("tmul", event);
    }
}

/* False if the trace and the model differ. */
static bool play_access(const NpuEvent *event, uint64_t line)
{
    const NpuAccess *access = &event->access;
    NpuReply reply = npu_access(&checked, access);
    bool shows = in_window(access->cycle);

    if (!npu_same_reply(reply, event->reply)) {
        send_mismatch(&checked, event, reply, line);
        return false;
    }
    if (shows) {
        access_t record = {access->cycle - from, reply.ack - from,
                           access->offset,       access->write ? access->value : reply.value,
                           access->write,        reply.hangs};

        fwrite(&record, sizeof record, 1, accesses);
        send_findings(access, line);
    }
    /* A read changes nothing, so the stepping model needs only to keep running through it. */
    if (quiet_cycle < reply.ack + NPU_BUS_GAP)
        quiet_cycle = reply.ack + NPU_BUS_GAP;
    if (access->write)
        run_cycle(event);
    if (access->write && shows) {
        products_write(&npu, access->offset);
        send_commands(access->cycle);
    }
    return true;
}

static void play(trace_reader_t *reader)
{
    bool first = true;
    NpuEvent event;

    while (trace_next(reader, &event)) {
        uint64_t cycle = event.access.cycle;

        npu.depths = checked.depths = trace_depths(reader);
        if (event.type == NPU_EVENT_NONE) {
            if (strncmp(reader->text, "#@ ", 3) == 0 &&
                !products_take_note(reader->text + 3, npu.depths))
                send_event("note", json_pack("{s:s}", "text", reader->text + 3));
            continue;
        }
        if (first && from < cycle)
            from = cycle; /* nothing happens before the first event */
        first = false;
        run_until(cycle);
        if (cycle > to)
            return;
        if (event.type == NPU_EVENT_RESET) {
            npu_reset(&checked, cycle);
            run_cycle(&event);
            send_event("reset", json_pack("{s:I}", "cycle", cycle));
        } else if (!play_access(&event, reader->line)) {
            return;
        }
    }
    if (!first && from < quiet_cycle + LONGEST_COMMAND)
        run_until(quiet_cycle + LONGEST_COMMAND);
}

int main(int argc, char **argv)
{
    trace_reader_t reader = {.file = stdin};

    trace_take_option(&reader, &argc, &argv);
    if (argc != 6 || !(changes = fopen(argv[4], "wb")) || !(accesses = fopen(argv[5], "wb")))
        return 2;
    from = strtoull(argv[1], NULL, 10);
    to = strtoull(argv[2], NULL, 10);
    cycles_left = strtoull(argv[3], NULL, 10);

    play(&reader);

#define SEND_SIGNAL(name, count)                                                                   \
    send_event("signal", json_pack("{s:s, s:i}", "name", #name, "words", count));
    EACH_SIGNAL(SEND_SIGNAL, npu.depths)
    send_reader_error(&reader);
    send_event("window", json_pack("{s:I, s:I, s:b, s:I}", "first", from, "last", last_cycle,
                                   "cut_short", full, "findings", findings));
    return fclose(changes) || fclose(accesses);
}
