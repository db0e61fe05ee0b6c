/*
 * The bus floor: the fewest cycles in which the bus can carry a product.
 *
 * SPDX-License-Identifier: MIT
 */

#include "npu-floor.h"

/*
 * The writes for blocks of @rows by @tiles, with every reuse that the buffers
 * allow.  A part of a block costs only that part, so no mixture of block sizes
 * needs fewer writes than the best single size.
 */
static double writes_for_blocks(NpuShape shape, unsigned rows, unsigned tiles)
{
    double steps = npu_words(shape.k);
    double panels = (double)shape.m / rows;
    double blocks = (double)npu_words(shape.n) / tiles;     /* in a panel */
    double tmuls = panels * blocks * tiles * steps;

    /* The next block of a panel finds L0A full of words that it needs. */
    double words = rows * steps;
    double sent_again = words > NPU_L0A_ROWS ? words - NPU_L0A_ROWS : 0;
    double a = panels * (words + (blocks - 1) * sent_again);

    /* The next panel starts with the weights that are already loaded. */
    double load = shape.k / steps + 1;      /* rows of L0B, and LDTILE */
    double b = (tmuls - (panels - 1)) * load;

    /* The next step starts with the tile that C_BASE already points to. */
    double c_base = tmuls - panels * blocks * steps;

    return a + b + c_base + tmuls;
}

static double fewest_writes(NpuShape shape)
{
    double fewest = writes_for_blocks(shape, 1, 1);

    for (unsigned rows = 1; rows <= NPU_L0C_ROWS && rows <= shape.m; rows++) {
        for (unsigned tiles = 1; rows * tiles <= NPU_L0C_ROWS &&
                                 tiles <= npu_words(shape.n); tiles++) {
            double writes = writes_for_blocks(shape, rows, tiles);

            fewest = writes < fewest ? writes : fewest;
        }
    }
    return fewest;
}

uint64_t npu_bus_floor(NpuShape shape)
{
    double usual, swapped;

    if (!shape.m || !shape.n || !shape.k) {
        return 0;
    }
    usual = fewest_writes(shape);
    swapped = fewest_writes(npu_swapped(shape));
    return (uint64_t)(usual < swapped ? usual : swapped) * NPU_WRITE_CYCLES +
           (uint64_t)shape.m * shape.n * NPU_READ_CYCLES;
}
