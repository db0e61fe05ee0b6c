/*
 * The teaching NPU: recording the bus trace
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qemu/units.h"
#include "cod-npu-clock.h"

/* A character device makes a system call for every write. */
#define FLUSH_SIZE (64 * KiB)

void cod_npu_flush_records(CodNpuState *s)
{
    GString *text = s->trace_text;

    if (!text) {
        return;
    }
    if (!s->trace_failed &&
        qemu_chr_fe_write_all(&s->bus_trace, (uint8_t *)text->str,
                              text->len) != text->len) {
        error_report(TYPE_COD_NPU ": cannot write the bus trace: %s",
                     strerror(errno));
        s->trace_failed = true;
    }
    g_string_truncate(text, 0);
}

static void cod_npu_flush_if_full(CodNpuState *s)
{
    if (s->trace_text->len >= FLUSH_SIZE) {
        cod_npu_flush_records(s);
    }
}

static void cod_npu_record_event(CodNpuState *s, const NpuEvent *event)
{
    char line[NPU_TRACE_LINE_SIZE];

    g_string_append_len(s->trace_text, line, npu_trace_format(event, line));
    cod_npu_flush_if_full(s);
}

/* Called straight after the access, while the core still shows its cycle. */
void cod_npu_record(CodNpuState *s, const NpuAccess *access,
                    const NpuReply *reply)
{
    NpuEvent event = { NPU_EVENT_ACCESS, *access, *reply };

    /* The format has words only, so record the one that was on the bus. */
    if (access->size < 4) {
        event.access.offset &= ~3u;
        event.access.value = npu_bus_word(&s->core, access);
        event.reply.value = npu_peek(&s->core, event.access.offset, 4);
        g_string_append_printf(s->trace_text,
                               "# next: only %u byte(s) at 0x%04x\n",
                               access->size, access->offset);
    }
    cod_npu_record_event(s, &event);
}

void cod_npu_record_reset(CodNpuState *s, uint64_t cycle)
{
    NpuEvent event = { .type = NPU_EVENT_RESET, .access.cycle = cycle };

    if (s->trace_text) {
        cod_npu_record_event(s, &event);
    }
}

/* A note is a comment, so any reader of traces can pass over it. */
void cod_npu_record_note(CodNpuState *s, const char *format, ...)
{
    va_list args;

    if (!s->trace_text) {
        return;
    }
    g_string_append_printf(s->trace_text, "#@ %" PRIu64 " ", cod_npu_now(s));
    va_start(args, format);
    g_string_append_vprintf(s->trace_text, format, args);
    va_end(args);
    g_string_append_c(s->trace_text, '\n');
    cod_npu_flush_if_full(s);
}
