/* SPDX-License-Identifier: MIT
 *
 * What the C++ compiler calls to construct and destroy static objects, as the Itanium C++ ABI
 * defines it. There is only one thread, so nothing needs a lock.
 */
#include <stdlib.h>

#include "platform.h"

/* The first byte of a guard says whether its function-local static has been constructed. */
REPLACEABLE int __cxa_guard_acquire(const char *guard)
{
    return !*guard;
}

REPLACEABLE void __cxa_guard_release(char *guard)
{
    *guard = 1;
}

typedef struct destructor {
    void (*function)(void *);
    void *object;
    struct destructor *next;
} destructor_t;

static destructor_t *destructors;

/* picolibc's own version has room for only 32 objects, and would never destroy the rest. */
REPLACEABLE int __cxa_atexit(void (*function)(void *), void *object, void *library)
{
    destructor_t *added = malloc(sizeof *added);

    (void)library;
    if (!added)
        return -1;
    *added = (destructor_t){function, object, destructors};
    destructors = added;
    return 0;
}

REPLACEABLE int __cxa_thread_atexit(void (*function)(void *), void *object, void *library)
{
    return __cxa_atexit(function, object, library);
}

/* exit() calls this after the functions registered with atexit(). */
__attribute__((destructor)) static void destroy_statics(void)
{
    while (destructors) {
        destructor_t *last = destructors;

        destructors = last->next;
        last->function(last->object);
    }
}
