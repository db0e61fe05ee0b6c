/* SPDX-License-Identifier: MIT
 *
 * The shadow memory, and the checks that GCC calls before each load and store.
 */
#include "sanitize.h"

static const error_kind_t use_after_free = {
    "use-after-free",
    "malloc() may already have given that memory to another part of the program.",
    "Call free() only after the last use of the block.",
};

void npu_sanitize_mark(uintptr_t start, uintptr_t end, uint8_t value)
{
    if (has_shadow(start) && has_shadow(end)) {
        for (volatile uint8_t *shadow = shadow_of(start); shadow < shadow_of(end); shadow++)
            *shadow = value;
    }
}

void npu_sanitize_mark_after(uintptr_t object_end, uintptr_t end, uint8_t value)
{
    npu_sanitize_mark(object_end, end, value);
    if (object_end % GRANULE && has_shadow(object_end))
        *shadow_of(object_end) = object_end % GRANULE;
}

uintptr_t npu_sanitize_first_bad(uintptr_t address, size_t size)
{
    while (size > 0 && has_shadow(address)) {
        uint8_t shadow = *shadow_of(address);
        size_t offset = address % GRANULE;
        size_t part = size < GRANULE - offset ? size : GRANULE - offset;

        if (shadow >= GRANULE || (shadow && offset >= shadow))
            return address;
        if (shadow && offset + part > shadow)
            return address - offset + shadow;
        address += part;
        size -= part;
    }
    return 0;
}

static object_t object_at(uintptr_t address)
{
    /* A granule that is partly usable is followed by its red zone. */
    switch (*shadow_of(*shadow_of(address) < GRANULE ? address + GRANULE : address)) {
    case SHADOW_AFTER_GLOBAL:
        return npu_sanitize_global_at(address);
    case SHADOW_FRAME_START:
    case SHADOW_FRAME_MIDDLE:
    case SHADOW_FRAME_END:
        return npu_sanitize_local_at(address);
    case SHADOW_BEFORE_ALLOCA:
    case SHADOW_AFTER_ALLOCA:
        return npu_sanitize_alloca_at(address);
    case SHADOW_BEFORE_BLOCK:
    case SHADOW_AFTER_BLOCK:
    case SHADOW_FREED:
        return npu_sanitize_block_at(address);
    default:
        return (object_t){0};
    }
}

static const char *bytes(size_t count)
{
    return count == 1 ? "byte" : "bytes";
}

static void report(const char *access, uintptr_t address, size_t size, uintptr_t bad)
{
    object_t object = object_at(bad);
    bool before = address < object.start;
    size_t distance = before ? object.start - address : address + size - object.start - object.size;
    const char *quote = object.name_length ? "'" : "";

    if (!object.sort) {
        npu_sanitize_report(&npu_sanitize_out_of_bounds,
                            "%s of %zu %s at %p, which is outside every variable.", access, size,
                            bytes(size), (void *)address);
    } else if (*shadow_of(bad) == SHADOW_FREED) {
        npu_sanitize_report(&use_after_free,
                            "%s of %zu %s at offset %d of a heap block (%zu %s) that was freed.",
                            access, size, bytes(size), (int)(address - object.start), object.size,
                            bytes(object.size));
    } else {
        npu_sanitize_report(
            &npu_sanitize_out_of_bounds,
            "%s of %zu %s at offset %d of %s%s%.*s%s (%zu %s), which goes %zu %s %s.", access, size,
            bytes(size), (int)(address - object.start), object.sort, quote, object.name_length,
            object.name, quote, object.size, bytes(object.size), distance, bytes(distance),
            before ? "before its start" : "past its end");
    }
}

void npu_sanitize_check(const char *access, const void *address, size_t size)
{
    uintptr_t bad = npu_sanitize_first_bad((uintptr_t)address, size);

    if (bad)
        report(access, (uintptr_t)address, size, bad);
}

static inline void check_quickly(const char *access, const void *pointer, size_t size)
{
    uintptr_t address = (uintptr_t)pointer;

    if (has_shadow(address) && (*shadow_of(address) || address % GRANULE + size > GRANULE))
        npu_sanitize_check(access, pointer, size);
}

#define CHECKS_OF_SIZE(size)                                                                       \
    void __asan_load##size##_noabort(void *address)                                                \
    {                                                                                              \
        check_quickly("Read", address, size);                                                      \
    }                                                                                              \
    void __asan_store##size##_noabort(void *address)                                               \
    {                                                                                              \
        check_quickly("Write", address, size);                                                     \
    }

CHECKS_OF_SIZE(1)
CHECKS_OF_SIZE(2)
CHECKS_OF_SIZE(4)
CHECKS_OF_SIZE(8)
CHECKS_OF_SIZE(16)

void __asan_loadN_noabort(void *address, size_t size)
{
    npu_sanitize_check("Read", address, size);
}

void __asan_storeN_noabort(void *address, size_t size)
{
    npu_sanitize_check("Write", address, size);
}
