/* SPDX-License-Identifier: MIT
 *
 * The shadow copy of L0A and L0B.
 */
#include "npu_debug.h"
#include "npu_internal.h"

/* The one thing that this file needs from the program or its C library. */
int putchar(int character);

/* L0B follows the deepest possible L0A in the address map, so one array shadows both. */
enum {
    FIRST_L0B_ROW = (NPU_L0B_DATA(0) - NPU_L0A_DATA(0)) / 4,
    SHADOW_ROWS = FIRST_L0B_ROW + NPU_L0B_DEPTH
};

static uint32_t shadow[SHADOW_ROWS];
static bool shadowed[SHADOW_ROWS];

static void remember(uintptr_t address, uint32_t value)
{
    uintptr_t row = (address - NPU_L0A_DATA(0)) / 4;

    if (row < SHADOW_ROWS) {
        shadow[row] = value;
        shadowed[row] = true;
    }
}

void npu_debug_write(uintptr_t address, uint32_t value)
{
    npu_bus_write(address, value);
    remember(address, value);
}

void npu_shadow_block(uintptr_t address, const int8_t *block, int stride)
{
    for (unsigned i = 0; i < 4; i++, block += stride)
        remember(address + 4 * i, npu_gather(block, 4));
}

void npu_shadow_row(uintptr_t address, uint32_t value)
{
    remember(address, value);
}

void npu_shadow_forget(void)
{
    for (int row = 0; row < SHADOW_ROWS; row++)
        shadowed[row] = false;
}

static void print_text(const char *text)
{
    while (*text)
        putchar(*text++);
}

/* Right-aligned in `width` columns, of which there are at most 5. */
static void print_number(int number, int width)
{
    char text[] = "     ";
    char *digit = &text[5];
    int rest = number < 0 ? -number : number;

    do {
        *--digit = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (number < 0)
        *--digit = '-';
    print_text(&text[5 - width]);
}

static void print_row(const char *buffer, int row, int shadow_row)
{
    print_text(buffer);
    print_number(row, 2);
    print_text("]");
    for (int j = 0; j < 4; j++) {
        if (shadowed[shadow_row])
            print_number((int8_t)(shadow[shadow_row] >> 8 * j), 5);
        else
            print_text("    ?");
    }
    print_text("\n");
}

void npu_print_l0a(int first_row, int rows)
{
    for (int row = 0; row < NPU_L0A_DEPTH; row++) {
        if (row >= first_row && row - first_row < rows)
            print_row("L0A[", row, row);
    }
}

void npu_print_l0b(void)
{
    for (int row = 0; row < NPU_L0B_DEPTH; row++)
        print_row("L0B[", row, FIRST_L0B_ROW + row);
}
