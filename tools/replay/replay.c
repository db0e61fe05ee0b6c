/* SPDX-License-Identifier: MIT
 *
 * Usage: npu-replay [RTL-LIBRARY [WAVE-FILE]] <TRACE
 *
 * Plays a trace into the model, and into the RTL if there is any. For the front end, it prints one
 * line of tab-separated fields for each kind of finding, for the first difference or bad line, and
 * for the totals.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "npu-rtl.h"
#include "trace_reader.h"

typedef struct {
    uint64_t count;
    uint64_t cycle;
    uint64_t line;
    NpuFinding words;
} first_finding_t;

static NpuCore npu;
static NpuRtl rtl;
static first_finding_t findings[NPU_KIND_COUNT];

static void collect_findings(const NpuAccess *access, uint64_t line)
{
    unsigned kinds = npu_check(&npu, access);

    for (NpuKind kind = 0; kinds && kind < NPU_KIND_COUNT; kind++) {
        first_finding_t *finding = &findings[kind];

        if ((kinds & NPU_KIND_BIT(kind)) && finding->count++ == 0) {
            finding->cycle = access->cycle;
            finding->line = line;
            npu_explain(&npu, access, kind, &finding->words);
        }
    }
}

static void print_findings(void)
{
    for (NpuKind kind = 0; kind < NPU_KIND_COUNT; kind++) {
        const first_finding_t *f = &findings[kind];

        if (f->count > 0)
            printf("finding\t%s\t%s\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%s\t%s\t%s\n",
                   f->words.kind, f->words.level, f->count, f->cycle, f->line, f->words.what,
                   f->words.board, f->words.remedy);
    }
}

static void print_event(const NpuEvent *event)
{
    char text[NPU_TRACE_LINE_SIZE];

    printf("\t%.*s", npu_trace_format(event, text) - 1, text);
}

static void print_difference(const NpuEvent *recorded, NpuReply reply, uint64_t line)
{
    NpuEvent played = {NPU_EVENT_ACCESS, recorded->access, reply};
    char place[32];

    npu_describe_place(recorded->access.offset, place, sizeof place);
    printf("difference\t%" PRIu64 "\t%" PRIu64 "\t%s", line, recorded->access.cycle, place);
    print_event(recorded);
    print_event(&played);
    printf("\n");
}

/* False at a difference. */
static bool play_access(const NpuEvent *event, uint64_t line)
{
    NpuDifference d = {.found = false};

    collect_findings(&event->access, line);
    NpuReply reply = rtl.library ? npu_rtl_access(&rtl, &npu, &event->access, &d)
                                 : npu_access(&npu, &event->access);
    if (d.found)
        printf("rtl-difference\t%" PRIu64 "\t%" PRIu64 "\t%s\t%s\t%s\t%s\t%s\n", line,
               event->access.cycle, d.access, d.expected, d.actual, d.command, d.hint);
    else if (!npu_same_reply(reply, event->reply))
        print_difference(event, reply, line);
    else
        return true;
    return false;
}

int main(int argc, char **argv)
{
    const char *failure = argc > 1 ? npu_rtl_open(&rtl, argv[1], NPU_RTL_EXACT, argv[2]) : NULL;
    trace_reader_t reader = {.file = stdin};
    uint64_t cycles = 0;
    NpuEvent event;

    if (failure) {
        printf("cannot-start\t%s\n", failure);
        return 0;
    }
    while (trace_next(&reader, &event)) {
        if (event.type == NPU_EVENT_RESET) {
            cycles = event.access.cycle;
            npu_reset(&npu, cycles);
            if (rtl.library)
                rtl.library->reset(cycles);
        } else if (event.type == NPU_EVENT_ACCESS) {
            cycles = event.reply.hangs ? event.access.cycle : event.reply.ack;
            if (!play_access(&event, reader.line))
                break;
        }
    }
    if (rtl.library)
        rtl.library->flush();
    if (reader.error)
        printf("malformed\t%" PRIu64 "\t%s\n", reader.line, reader.error);
    print_findings();
    printf("totals\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\n", cycles,
           npu.count.reads, npu.count.writes, npu.count.ldtile, npu.count.tmul);
    return 0;
}
