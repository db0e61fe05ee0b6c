/* SPDX-License-Identifier: MIT
 *
 * The C library is not compiled with checks, so these check its arguments before calling it.
 */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "sanitize.h"

#define READS(function, address, size) npu_sanitize_check("Read by " #function "()", address, size)
#define WRITES(function, address, size)                                                            \
    npu_sanitize_check("Write by " #function "()", address, size)
#define REAL(function) extern __typeof__(function) __real_##function

REAL(memcpy);
REAL(memmove);
REAL(memset);
REAL(memcmp);
REAL(memchr);
REAL(strlen);
REAL(strnlen);
REAL(strcpy);
REAL(strncpy);
REAL(strcat);
REAL(strncat);
REAL(strcmp);
REAL(strncmp);
REAL(strchr);

/* How many bytes are read of a string, including its zero byte, if at most `limit` are. */
static size_t string_size(const char *text, size_t limit)
{
    size_t size = 0;

    while (size < limit && text[size++])
        continue;
    return size;
}

/* A comparison stops at the first difference. */
static size_t compared_size(const char *left, const char *right, size_t limit)
{
    size_t same = 0;

    while (same < limit && left[same] && left[same] == right[same])
        same++;
    return same < limit ? same + 1 : limit;
}

void *__wrap_memcpy(void *to, const void *from, size_t size)
{
    READS(memcpy, from, size);
    WRITES(memcpy, to, size);
    return __real_memcpy(to, from, size);
}

void *__wrap_memmove(void *to, const void *from, size_t size)
{
    READS(memmove, from, size);
    WRITES(memmove, to, size);
    return __real_memmove(to, from, size);
}

void *__wrap_memset(void *to, int value, size_t size)
{
    WRITES(memset, to, size);
    return __real_memset(to, value, size);
}

int __wrap_memcmp(const void *left, const void *right, size_t size)
{
    READS(memcmp, left, size);
    READS(memcmp, right, size);
    return __real_memcmp(left, right, size);
}

void *__wrap_memchr(const void *start, int value, size_t size)
{
    char *found = __real_memchr(start, value, size);

    READS(memchr, start, found ? (size_t)(found - (const char *)start) + 1 : size);
    return found;
}

size_t __wrap_strlen(const char *text)
{
    size_t length = __real_strlen(text);

    READS(strlen, text, length + 1);
    return length;
}

size_t __wrap_strnlen(const char *text, size_t limit)
{
    READS(strnlen, text, string_size(text, limit));
    return __real_strnlen(text, limit);
}

char *__wrap_strcpy(char *to, const char *from)
{
    size_t size = __real_strlen(from) + 1;

    READS(strcpy, from, size);
    WRITES(strcpy, to, size);
    return __real_strcpy(to, from);
}

char *__wrap_strncpy(char *to, const char *from, size_t size)
{
    READS(strncpy, from, string_size(from, size));
    WRITES(strncpy, to, size);
    return __real_strncpy(to, from, size);
}

char *__wrap_strcat(char *to, const char *from)
{
    size_t size = __real_strlen(from) + 1;

    READS(strcat, from, size);
    WRITES(strcat, to, __real_strlen(to) + size);
    return __real_strcat(to, from);
}

char *__wrap_strncat(char *to, const char *from, size_t limit)
{
    READS(strncat, from, string_size(from, limit));
    WRITES(strncat, to, __real_strlen(to) + __real_strnlen(from, limit) + 1);
    return __real_strncat(to, from, limit);
}

int __wrap_strcmp(const char *left, const char *right)
{
    size_t size = compared_size(left, right, SIZE_MAX);

    READS(strcmp, left, size);
    READS(strcmp, right, size);
    return __real_strcmp(left, right);
}

int __wrap_strncmp(const char *left, const char *right, size_t limit)
{
    size_t size = compared_size(left, right, limit);

    READS(strncmp, left, size);
    READS(strncmp, right, size);
    return __real_strncmp(left, right, limit);
}

char *__wrap_strchr(const char *text, int character)
{
    char *found = __real_strchr(text, character);

    READS(strchr, text, (found ? (size_t)(found - text) : __real_strlen(text)) + 1);
    return found;
}

/* The text is formatted twice, because its length must be known before it is stored. */
static int print_checked(const char *access, char *to, size_t limit, const char *format,
                         va_list arguments)
{
    va_list copy;

    va_copy(copy, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, copy) + 1;
    va_end(copy);

    size = size < limit ? size : limit;
    npu_sanitize_check(access, to, size);
    return vsnprintf(to, size, format, arguments);
}

int __wrap_sprintf(char *to, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int length = print_checked("Write by sprintf()", to, SIZE_MAX, format, arguments);
    va_end(arguments);
    return length;
}

int __wrap_snprintf(char *to, size_t limit, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int length = print_checked("Write by snprintf()", to, limit, format, arguments);
    va_end(arguments);
    return length;
}
