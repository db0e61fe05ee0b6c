/* SPDX-License-Identifier: MIT
 *
 * Named regions on a board that has a timer. The emulator's meter keeps them in other builds, with
 * the same limits.
 */
#include <stddef.h>

#include "npu_timer.h"
#include "platform.h"

#ifdef NPU_TIMER

#define RUNS_WIDTH 12
#define CYCLES_WIDTH 17

typedef struct {
    char name[ABI_REGION_NAME_BYTES + 1];
    uint8_t left_open;
    uint32_t runs;
    uint64_t cycles;
} region_t;

/* The last one counts all further names together. */
static region_t regions[ABI_REGION_NAMES + 1];
static region_t *const others = &regions[ABI_REGION_NAMES];
static region_t *unused = regions;

static struct {
    region_t *region;
    uint64_t start;
} nested[ABI_REGION_DEPTH];
static uint32_t depth;

/* The time spent in this file, which is left out of the enclosing regions. */
static uint64_t own_cycles;

static char printable(char character)
{
    return (character > 0 && character < ' ') || character == '\x7f' ? ' ' : character;
}

static int has_name(const region_t *region, const char *name)
{
    for (int i = 0; i < ABI_REGION_NAME_BYTES; i++) {
        if (region->name[i] != printable(name[i]))
            return 0;
        if (!name[i])
            break;
    }
    return 1;
}

static region_t *find(const char *name)
{
    for (region_t *region = regions; region < unused; region++) {
        if (region == others || has_name(region, name))
            return region;
    }
    if (unused == others)
        name = "(others)";
    /* The name is copied, because the caller may use its buffer again. */
    for (int i = 0; i < ABI_REGION_NAME_BYTES && name[i]; i++)
        unused->name[i] = printable(name[i]);
    return unused++;
}

void npu_timer_region_begin(const char *name)
{
    uint64_t now = npu_timer_cycles() - own_cycles;

    /* The depth keeps counting past the limit, so that ends match begins. */
    if (depth < ABI_REGION_DEPTH) {
        nested[depth].region = find(name ? name : "");
        nested[depth].start = now;
    }
    depth++;
    own_cycles = npu_timer_cycles() - now;
}

void npu_timer_region_end(void)
{
    uint64_t now = npu_timer_cycles() - own_cycles;

    if (depth > 0 && --depth < ABI_REGION_DEPTH) {
        nested[depth].region->runs++;
        nested[depth].region->cycles += now - nested[depth].start;
    }
    own_cycles = npu_timer_cycles() - now;
}

/* In UTF-8, each character has one byte that is not 10xxxxxx. Those from U+3000 up, such as the
 * Chinese ones, start with 0xe3 or more, and take two columns. */
static int columns_of(const char *text)
{
    int count = 0;

    for (; *text; text++)
        count += ((*text & 0xc0) != 0x80) + ((uint8_t)*text >= 0xe3);
    return count;
}

static void pad(const char *text, int width)
{
    for (int i = columns_of(text); i < width; i++)
        npu_runtime_send(' ');
}

static void print_cell(const char *text, int width)
{
    npu_runtime_print("  ");
    pad(text, width);
    npu_runtime_print(text);
}

static void print_number(uint64_t number, int width)
{
    char text[sizeof("18,446,744,073,709,551,615")];
    char *first = &text[sizeof(text) - 1];
    int digits = 0;

    *first = '\0';
    do {
        if (digits > 0 && digits % 3 == 0)
            *--first = ',';
        *--first = (char)('0' + number % 10);
        number /= 10;
        digits++;
    } while (number);
    print_cell(first, width);
}

static void end_open_regions(void)
{
    if (depth > ABI_REGION_DEPTH)
        depth = ABI_REGION_DEPTH;
    while (depth > 0) {
        nested[depth - 1].region->left_open = 1;
        npu_timer_region_end();
    }
}

void npu_runtime_print_regions(void)
{
    int width = columns_of("region");

    end_open_regions();
    if (unused == regions)
        return;
    for (const region_t *region = regions; region < unused; region++) {
        if (columns_of(region->name) > width)
            width = columns_of(region->name);
    }

    npu_runtime_print("\nCPU: this one, by its own timer\nregion");
    pad("region", width);
    print_cell("runs", RUNS_WIDTH);
    print_cell("cycles", CYCLES_WIDTH);
    npu_runtime_send('\n');
    for (const region_t *region = regions; region < unused; region++) {
        npu_runtime_print(region->name);
        pad(region->name, width);
        print_number(region->runs, RUNS_WIDTH);
        print_number(region->cycles, CYCLES_WIDTH);
        npu_runtime_print(region->left_open ? "  still open\n" : "\n");
    }
}

#endif
