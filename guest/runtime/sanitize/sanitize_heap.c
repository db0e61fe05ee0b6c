/* SPDX-License-Identifier: MIT
 *
 * The heap. Each block gets red zones, and a freed block is not used again for a while. The
 * linker's --wrap sends calls of malloc() to __wrap_malloc(), and __real_malloc() to the library.
 */
#include <errno.h>

#include "sanitize.h"

#define RED_ZONE 64
#define ALIGNMENT 16
#define MOST_BYTES (ABI_SHADOW_SIZE * GRANULE)
#define MOST_BYTES_HELD (256 << 10)
#define JUNK_WORD 0xbebebebeu

void *__real_malloc(size_t size);
void __real_free(void *memory);
void *__real_memcpy(void *to, const void *from, size_t size);
void *__real_memset(void *to, int value, size_t size);

/* At the start of the red zone before a block, where a small overrun does not reach it. */
typedef struct header {
    void *memory; /* from the library */
    size_t size;
    bool freed;
    struct header *next_freed;
} header_t;

static const error_kind_t double_free = {
    "double-free",
    "The heap's list of free blocks is damaged, so later blocks may overlap.",
    "Free each block once.",
};

static const error_kind_t invalid_free = {
    "invalid-free",
    "The heap's list of free blocks is damaged, so later blocks may overlap.",
    "Pass only a pointer that malloc() or new returned, unchanged.",
};

static header_t *oldest_freed, *newest_freed;
static size_t bytes_held;

static uintptr_t start_of(const header_t *header)
{
    return (uintptr_t)header + RED_ZONE;
}

static uintptr_t end_of_red_zone(const header_t *header)
{
    return round_up(start_of(header) + header->size, GRANULE) + RED_ZONE;
}

static void release_oldest(void)
{
    header_t *header = oldest_freed;

    oldest_freed = header->next_freed;
    bytes_held -= header->size + 2 * RED_ZONE;
    npu_sanitize_mark((uintptr_t)header, end_of_red_zone(header), 0);
    __real_free(header->memory);
}

void *__wrap_memalign(size_t alignment, size_t size)
{
    if (alignment & (alignment - 1) || alignment > MOST_BYTES || size > MOST_BYTES) {
        errno = size > MOST_BYTES ? ENOMEM : EINVAL;
        return NULL;
    }
    alignment = alignment < ALIGNMENT ? ALIGNMENT : alignment;

    void *memory;

    while (!(memory = __real_malloc(alignment + round_up(size, GRANULE) + 2 * RED_ZONE))) {
        if (!oldest_freed)
            return NULL;
        release_oldest();
    }

    uintptr_t start = round_up((uintptr_t)memory + RED_ZONE, alignment);
    header_t *header = (header_t *)(start - RED_ZONE);

    *header = (header_t){.memory = memory, .size = size};
    npu_sanitize_mark((uintptr_t)header, start, SHADOW_BEFORE_BLOCK);
    npu_sanitize_mark_after(start + size, end_of_red_zone(header), SHADOW_AFTER_BLOCK);
    /* picolibc clears a new block, but C does not promise that. */
    for (size_t offset = 0; offset < size; offset += 4)
        *(volatile uint32_t *)(start + offset) = JUNK_WORD;
    return (void *)start;
}

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    return __wrap_memalign(alignment, size);
}

void *__wrap_malloc(size_t size)
{
    return __wrap_memalign(ALIGNMENT, size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    size_t total;
    void *block = __wrap_malloc(__builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total);

    return block ? __real_memset(block, 0, total) : NULL;
}

/* Reports a pointer that is not a block in use, and then returns NULL. */
static header_t *header_of(void *block, const char *function)
{
    uintptr_t start = (uintptr_t)block;
    header_t *header = (header_t *)(start - RED_ZONE);

    if (start % ALIGNMENT || !has_shadow(start) || !has_shadow(start - 1) ||
        *shadow_of(start - 1) != SHADOW_BEFORE_BLOCK || *shadow_of(start) == SHADOW_BEFORE_BLOCK) {
        npu_sanitize_report(&invalid_free, "%s() was given %p, where no heap block starts.",
                            function, block);
        return NULL;
    }
    if (header->freed) {
        npu_sanitize_report(&double_free,
                            "%s() was given a block of size %zu that is already free.", function,
                            header->size);
        return NULL;
    }
    return header;
}

void __wrap_free(void *block)
{
    header_t *header = block ? header_of(block, "free") : NULL;

    if (!header)
        return;
    while (bytes_held > MOST_BYTES_HELD)
        release_oldest();
    header->freed = true;
    npu_sanitize_mark(start_of(header), end_of_red_zone(header) - RED_ZONE, SHADOW_FREED);
    if (oldest_freed)
        newest_freed->next_freed = header;
    else
        oldest_freed = header;
    newest_freed = header;
    bytes_held += header->size + 2 * RED_ZONE;
}

/* The block always moves, so that a pointer to the old one is found. */
void *__wrap_realloc(void *block, size_t size)
{
    if (!block)
        return __wrap_malloc(size);

    header_t *header = header_of(block, "realloc");
    void *moved = header && size ? __wrap_malloc(size) : NULL;

    if (moved)
        __real_memcpy(moved, block, size < header->size ? size : header->size);
    if (moved || (header && !size))
        __wrap_free(block);
    return moved;
}

size_t __wrap_malloc_usable_size(void *block)
{
    header_t *header = block ? header_of(block, "malloc_usable_size") : NULL;

    return header ? header->size : 0;
}

object_t npu_sanitize_block_at(uintptr_t address)
{
    uintptr_t start = address & -GRANULE;

    while (has_shadow(start - GRANULE) && *shadow_of(start) != SHADOW_BEFORE_BLOCK)
        start -= GRANULE;
    while (*shadow_of(start) == SHADOW_BEFORE_BLOCK)
        start += GRANULE;
    return (object_t){"a heap block", "", 0, start, ((header_t *)(start - RED_ZONE))->size};
}
