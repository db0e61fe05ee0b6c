/* SPDX-License-Identifier: MIT */
#include "events.h"

void send_event(const char *name, json_t *fields)
{
    /* Text that is not UTF-8, such as a note that was cut inside a character, makes no object. */
    if (!fields)
        return;
    json_object_set_new(fields, "event", json_string(name));
    json_dumpf(fields, stdout, JSON_COMPACT);
    putchar('\n');
    json_decref(fields);
}

void send_finding(const NpuFinding *finding, uint64_t cycle, uint64_t line, uint64_t count)
{
    send_event("finding",
               json_pack("{s:s, s:s, s:s, s:s, s:s, s:I, s:I, s:I}", "kind", finding->kind, "level",
                         finding->level, "what", finding->what, "board", finding->board, "remedy",
                         finding->remedy, "cycle", cycle, "line", line, "count", count));
}

static json_t *trace_line(const NpuEvent *event)
{
    char text[NPU_TRACE_LINE_SIZE];
    int length = npu_trace_format(event, text);

    return json_stringn(text, length - 1); /* without the new line */
}

void send_mismatch(const NpuCore *npu, const NpuEvent *recorded, NpuReply reply, uint64_t line)
{
    NpuEvent played = {NPU_EVENT_ACCESS, recorded->access, reply};
    char place[32];

    npu_describe_place(npu, recorded->access.offset, place, sizeof place);
    send_event("mismatch", json_pack("{s:I, s:I, s:s, s:o, s:o}", "line", line, "cycle",
                                     recorded->access.cycle, "place", place, "recorded",
                                     trace_line(recorded), "played", trace_line(&played)));
}

void send_reader_error(const trace_reader_t *reader)
{
    if (reader->error)
        send_event("malformed",
                   json_pack("{s:I, s:s}", "line", reader->line, "problem", reader->error));
}
