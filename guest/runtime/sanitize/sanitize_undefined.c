/* SPDX-License-Identifier: MIT
 *
 * What GCC's -fsanitize=undefined calls. The structures are GCC's, and each starts with a place in
 * the source, which is not used because the emulator finds the whole call stack.
 */
#include <stdio.h>
#include <stdlib.h>

#include "sanitize.h"

/* A weak reference, which is null in a program that has no shadow memory. */
__attribute__((weak)) uintptr_t npu_sanitize_first_bad(uintptr_t address, size_t size);

typedef struct {
    const char *file;
    uint32_t line, column;
} place_t;

typedef struct {
    uint16_t kind; /* 0 for an integer */
    uint16_t info; /* for an integer, 2 * log2(bits), plus 1 if it is signed */
    char name[];   /* with quotation marks */
} type_t;

typedef struct {
    place_t place;
    const type_t *type;
    const type_t *second_type; /* only of shifts, indices and conversions */
} operation_t;

typedef struct {
    place_t place;
    const type_t *type;
    uint8_t log2_alignment;
    uint8_t use; /* 0 for a load, 1 for a store */
} pointer_use_t;

typedef struct {
    place_t place, attribute;
    int number;
} argument_t;

typedef struct {
    char text[sizeof("-9223372036854775808")];
} number_t;

static const error_kind_t undefined = {
    "undefined-behaviour",
    "C does not define the result, so it can change with the compiler's version and flags.",
    "Check the values before this operation, or use a type that can hold the result.",
};

static const error_kind_t bad_pointer = {
    "undefined-behaviour",
    "The access traps, or uses the wrong memory.",
    "Check where this pointer comes from. To read a word at any address, use memcpy().",
};

static const error_kind_t bad_path = {
    "undefined-behaviour",
    "The compiler makes no code for this case, so the CPU runs whatever comes next.",
    "Handle this case, and return a value on every path.",
};

#define REPORT(...) npu_sanitize_report(&undefined, __VA_ARGS__)

/* With -fno-sanitize-recover GCC calls the second name, which must not return. */
#define HANDLER(name, parameters, arguments)                                                       \
    void __ubsan_handle_##name parameters;                                                         \
    void __ubsan_handle_##name##_abort parameters                                                  \
    {                                                                                              \
        __ubsan_handle_##name arguments;                                                           \
        abort();                                                                                   \
    }                                                                                              \
    void __ubsan_handle_##name parameters

#define UNARY(name) HANDLER(name, (void *data, void *value), (data, value))
#define BINARY(name) HANDLER(name, (void *data, void *left, void *right), (data, left, right))

static unsigned bits_of(const type_t *type)
{
    return 1u << (type->info >> 1);
}

/* A value that fits in a pointer is passed in it, and a larger one is passed by its address. */
static int64_t value_of(const type_t *type, const void *value)
{
    if (bits_of(type) > 32)
        return *(const int64_t *)value;

    unsigned unused = 32 - bits_of(type);

    if (type->info & 1)
        return (int32_t)((uintptr_t)value << unused) >> unused;
    return (uintptr_t)value;
}

static number_t number(const type_t *type, const void *value)
{
    number_t result = {"a value"};

    if (type->kind == 0)
        snprintf(result.text, sizeof(result.text), type->info & 1 ? "%lld" : "%llu",
                 (long long)value_of(type, value));
    return result;
}

static void overflow(const operation_t *data, void *left, char sign, void *right)
{
    REPORT("%s %c %s does not fit in %s.", number(data->type, left).text, sign,
           number(data->type, right).text, data->type->name);
}

BINARY(add_overflow)
{
    overflow(data, left, '+', right);
}

BINARY(sub_overflow)
{
    overflow(data, left, '-', right);
}

BINARY(mul_overflow)
{
    overflow(data, left, '*', right);
}

BINARY(divrem_overflow)
{
    const type_t *type = ((operation_t *)data)->type;

    if (type->kind == 0 && value_of(type, right))
        overflow(data, left, '/', right);
    else
        REPORT("The program divides %s by zero.", number(type, left).text);
}

UNARY(negate_overflow)
{
    const type_t *type = ((operation_t *)data)->type;

    REPORT("-(%s) does not fit in %s.", number(type, value).text, type->name);
}

BINARY(shift_out_of_bounds)
{
    const type_t *type = ((operation_t *)data)->type;
    const type_t *count_type = ((operation_t *)data)->second_type;

    if ((uint64_t)value_of(count_type, right) >= bits_of(type))
        REPORT("A shift of %s by %s is not from 0 to %u.", type->name,
               number(count_type, right).text, bits_of(type) - 1);
    else
        REPORT("%s << %s is not defined for %s; shift an unsigned value.", number(type, left).text,
               number(count_type, right).text, type->name);
}

UNARY(out_of_bounds)
{
    const operation_t *index = data;

    npu_sanitize_report(&npu_sanitize_out_of_bounds, "Index %s is outside an array of type %s.",
                        number(index->second_type, value).text, index->type->name);
}

UNARY(vla_bound_not_positive)
{
    REPORT("A variable-length array has the length %s, which is not positive.",
           number(((operation_t *)data)->type, value).text);
}

UNARY(load_invalid_value)
{
    REPORT("%u is not a valid value of type %s.", (unsigned)(uintptr_t)value,
           ((operation_t *)data)->type->name);
}

UNARY(float_cast_overflow)
{
    (void)value;
    REPORT("A value of type %s does not fit in %s.", ((operation_t *)data)->type->name,
           ((operation_t *)data)->second_type->name);
}

UNARY(type_mismatch_v1)
{
    const pointer_use_t *use = data;
    const char *access = use->use == 0 ? "Read" : use->use == 1 ? "Write" : "Use";
    unsigned alignment = 1u << use->log2_alignment;

    if (!value)
        npu_sanitize_report(&bad_pointer, "%s of %s through a null pointer.", access,
                            use->type->name);
    else if ((uintptr_t)value & (alignment - 1))
        npu_sanitize_report(&bad_pointer, "%s of %s at %p, which is not a multiple of %u.", access,
                            use->type->name, value, alignment);
    /* In a red zone, the check that follows reports the access and can name the variable. */
    else if (!npu_sanitize_first_bad || !npu_sanitize_first_bad((uintptr_t)value, 1))
        npu_sanitize_report(&npu_sanitize_out_of_bounds,
                            "%s of %s at %p, which is not within the array or block that this "
                            "line uses.",
                            access, use->type->name, value);
}

BINARY(pointer_overflow)
{
    (void)data;
    npu_sanitize_report(&bad_pointer, "Arithmetic on the pointer %p wraps round to %p.", left,
                        right);
}

HANDLER(nonnull_arg, (void *data), (data))
{
    npu_sanitize_report(&bad_pointer, "Argument %d is a null pointer, which is not allowed.",
                        ((argument_t *)data)->number);
}

UNARY(nonnull_return_v1)
{
    (void)data;
    (void)value;
    npu_sanitize_report(&bad_pointer, "A function declared returns_nonnull returns null.");
}

HANDLER(invalid_builtin, (void *data), (data))
{
    (void)data;
    REPORT("The argument of __builtin_clz() or __builtin_ctz() is 0.");
}

void __ubsan_handle_builtin_unreachable(void *data)
{
    (void)data;
    npu_sanitize_report(&bad_path, "The program reached __builtin_unreachable().");
    abort();
}

void __ubsan_handle_missing_return(void *data)
{
    (void)data;
    npu_sanitize_report(&bad_path, "The function ended without returning a value.");
    abort();
}
