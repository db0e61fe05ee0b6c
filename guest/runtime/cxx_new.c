/* SPDX-License-Identifier: MIT
 *
 * C++'s operators new and delete, on malloc(). They are written in C under their mangled names, so
 * that the library builds without a C++ compiler. There are no exceptions, so new aborts on
 * failure.
 */
#include <malloc.h>
#include <stdlib.h>

#include "platform.h"

static void *checked(void *object)
{
    if (!object) {
        npu_runtime_print("operator new: out of memory\n");
        abort();
    }
    return object;
}

/* Every object needs its own address, even an empty one. */
static size_t at_least_one(size_t size)
{
    return size ? size : 1;
}

void *cxx_new(size_t size) __asm__("_Znwj");
REPLACEABLE void *cxx_new(size_t size)
{
    return checked(malloc(at_least_one(size)));
}

void *cxx_new_aligned(size_t size, size_t alignment) __asm__("_ZnwjSt11align_val_t");
REPLACEABLE void *cxx_new_aligned(size_t size, size_t alignment)
{
    return checked(memalign(alignment, at_least_one(size)));
}

void *cxx_new_nothrow(size_t size, const void *tag) __asm__("_ZnwjRKSt9nothrow_t");
REPLACEABLE void *cxx_new_nothrow(size_t size, const void *tag)
{
    (void)tag;
    return malloc(at_least_one(size));
}

void cxx_delete(void *object) __asm__("_ZdlPv");
REPLACEABLE void cxx_delete(void *object)
{
    free(object);
}

void cxx_delete_aligned(void *object, size_t alignment) __asm__("_ZdlPvSt11align_val_t");
REPLACEABLE void cxx_delete_aligned(void *object, size_t alignment)
{
    (void)alignment;
    free(object);
}

/* The other forms call those above, so a program needs to replace only those. */

void *cxx_new_array(size_t size) __asm__("_Znaj");
REPLACEABLE void *cxx_new_array(size_t size)
{
    return cxx_new(size);
}

void *cxx_new_array_aligned(size_t size, size_t alignment) __asm__("_ZnajSt11align_val_t");
REPLACEABLE void *cxx_new_array_aligned(size_t size, size_t alignment)
{
    return cxx_new_aligned(size, alignment);
}

void *cxx_new_array_nothrow(size_t size, const void *tag) __asm__("_ZnajRKSt9nothrow_t");
REPLACEABLE void *cxx_new_array_nothrow(size_t size, const void *tag)
{
    return cxx_new_nothrow(size, tag);
}

void cxx_delete_sized(void *object, size_t size) __asm__("_ZdlPvj");
REPLACEABLE void cxx_delete_sized(void *object, size_t size)
{
    (void)size;
    cxx_delete(object);
}

void cxx_delete_sized_aligned(void *object, size_t size,
                              size_t alignment) __asm__("_ZdlPvjSt11align_val_t");
REPLACEABLE void cxx_delete_sized_aligned(void *object, size_t size, size_t alignment)
{
    (void)size;
    cxx_delete_aligned(object, alignment);
}

void cxx_delete_array(void *object) __asm__("_ZdaPv");
REPLACEABLE void cxx_delete_array(void *object)
{
    cxx_delete(object);
}

void cxx_delete_array_sized(void *object, size_t size) __asm__("_ZdaPvj");
REPLACEABLE void cxx_delete_array_sized(void *object, size_t size)
{
    (void)size;
    cxx_delete_array(object);
}

void cxx_delete_array_aligned(void *object, size_t alignment) __asm__("_ZdaPvSt11align_val_t");
REPLACEABLE void cxx_delete_array_aligned(void *object, size_t alignment)
{
    cxx_delete_aligned(object, alignment);
}

void cxx_delete_array_sized_aligned(void *object, size_t size,
                                    size_t alignment) __asm__("_ZdaPvjSt11align_val_t");
REPLACEABLE void cxx_delete_array_sized_aligned(void *object, size_t size, size_t alignment)
{
    (void)size;
    cxx_delete_array_aligned(object, alignment);
}
