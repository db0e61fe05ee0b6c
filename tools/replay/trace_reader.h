/* SPDX-License-Identifier: MIT
 *
 * Reading a trace file a line at a time, in constant memory.
 */
#ifndef TRACE_READER_H
#define TRACE_READER_H

#include <stdio.h>

#include "trace/npu-trace.h"

typedef struct {
    FILE *file;
    uint64_t line;
    const char *error; /* what is wrong with that line */
    char text[1024];   /* the line, or as much of it as matters */
    NpuTraceParser parser;
} trace_reader_t;

/* False at the end of the file, and at a bad line. */
bool trace_next(trace_reader_t *reader, NpuEvent *event);

#endif
