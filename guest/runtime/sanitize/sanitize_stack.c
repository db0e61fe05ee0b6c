/* SPDX-License-Identifier: MIT
 *
 * Local variables. A function marks the red zones of its own frame, and clears them as it returns.
 */
#include <stdlib.h>
#include <string.h>

#include "sanitize.h"

#define FRAME_MAGIC 0x41b58ab3
#define ALLOCA_RED_ZONE 32

extern char __stack_bottom[], __stack_top[];

/* GCC stores this in the first red zone of a frame. The text has the number of variables, and then
 * for each its offset, its size, the length of its label, and the label: "1 32 64 5 row:7". */
typedef struct {
    uint32_t magic;
    char *variables;
} frame_t;

/* The first granule of the nearest run of `value`, at or below the address. */
static uintptr_t run_start(uintptr_t address, uint8_t value)
{
    address &= -GRANULE;
    while (has_shadow(address - GRANULE) && *shadow_of(address) != value)
        address -= GRANULE;
    while (has_shadow(address - GRANULE) && *shadow_of(address - GRANULE) == value)
        address -= GRANULE;
    return address;
}

object_t npu_sanitize_local_at(uintptr_t address)
{
    const frame_t *frame = (const frame_t *)run_start(address, SHADOW_FRAME_START);
    char *text = frame->variables;
    object_t nearest = {0};
    uint64_t least = UINT64_MAX;

    if (frame->magic != FRAME_MAGIC || !has_shadow((uintptr_t)text))
        return nearest;
    for (size_t count = strtoul(text, &text, 10); count > 0; count--) {
        uintptr_t start = (uintptr_t)frame + strtoul(text, &text, 10);
        size_t size = strtoul(text, &text, 10);
        size_t label_length = strtoul(text, &text, 10);
        uint64_t distance = distance_to(start, size, address);

        text++;
        if (distance < least) {
            least = distance;
            nearest =
                (object_t){"the local variable ", text, (int)strcspn(text, ": "), start, size};
        }
        text += label_length;
    }
    return nearest;
}

object_t npu_sanitize_alloca_at(uintptr_t address)
{
    uintptr_t start = run_start(address, SHADOW_BEFORE_ALLOCA) + ALLOCA_RED_ZONE;

    return (object_t){"a variable-length array", "", 0, start,
                      npu_sanitize_first_bad(start, SIZE_MAX) - start};
}

void __asan_alloca_poison(void *array, size_t size)
{
    uintptr_t start = (uintptr_t)array;

    npu_sanitize_mark(start - ALLOCA_RED_ZONE, start, SHADOW_BEFORE_ALLOCA);
    npu_sanitize_mark_after(start + size, round_up(start + size, ALLOCA_RED_ZONE) + ALLOCA_RED_ZONE,
                            SHADOW_AFTER_ALLOCA);
}

void __asan_allocas_unpoison(void *start, void *end)
{
    npu_sanitize_mark((uintptr_t)start, (uintptr_t)end, 0);
}

/* Called before longjmp() and the like, after which some frames never clear their red zones. */
void __asan_handle_no_return(void)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);

    if (here >= (uintptr_t)__stack_bottom)
        npu_sanitize_mark(here, (uintptr_t)__stack_top, 0);
}
