/* SPDX-License-Identifier: MIT
 *
 * Plays the trace on standard input into the model. For the front end, it prints one line of
 * tab-separated fields for each kind of finding, for the first difference or bad line, and for the
 * totals.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "npu-check.h"
#include "trace_reader.h"

typedef struct {
    uint64_t count;
    uint64_t cycle;
    uint64_t line;
    NpuFinding words;
} first_finding_t;

static NpuCore npu;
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

int main(void)
{
    trace_reader_t reader = {.file = stdin};
    uint64_t cycles = 0;
    NpuEvent event;

    while (trace_next(&reader, &event)) {
        if (event.type == NPU_EVENT_RESET) {
            npu_reset(&npu, event.access.cycle);
            cycles = event.access.cycle;
        } else if (event.type == NPU_EVENT_ACCESS) {
            collect_findings(&event.access, reader.line);
            NpuReply reply = npu_access(&npu, &event.access);

            cycles = reply.ack;
            if (!npu_same_reply(reply, event.reply)) {
                print_difference(&event, reply, reader.line);
                break;
            }
        }
    }
    if (reader.error)
        printf("malformed\t%" PRIu64 "\t%s\n", reader.line, reader.error);
    print_findings();
    printf("totals\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\n", cycles,
           npu.count.reads, npu.count.writes, npu.count.ldtile, npu.count.tmul);
    return 0;
}
