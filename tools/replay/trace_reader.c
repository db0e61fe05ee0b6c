/* SPDX-License-Identifier: MIT */
#include <string.h>

#include "trace_reader.h"

bool trace_next(trace_reader_t *reader, NpuEvent *event)
{
    size_t length = 0;
    bool cut = false;
    int c;

    while ((c = getc_unlocked(reader->file)) != EOF && c != '\n') {
        if (length + 1 < sizeof reader->text)
            reader->text[length++] = c ? (char)c : '?';
        else
            cut = true;
    }
    if (c == EOF && length == 0)
        return false;
    reader->text[length] = '\0';
    reader->line++;
    if (cut && !strchr(reader->text, '#'))
        reader->error = "the line is too long to be an event";
    else
        reader->error = npu_trace_parse(&reader->parser, reader->text, event);
    return !reader->error;
}
