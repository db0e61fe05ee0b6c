/* SPDX-License-Identifier: MIT */
#include "tables.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static FILE *changes, *accesses, *results;
static int error;

bool tables_open(const char *folder)
{
    return chdir(folder) == 0 && (changes = fopen("changes", "wb")) &&
           (accesses = fopen("accesses", "wb")) && (results = fopen("results", "wb"));
}

static void add(FILE *table, const void *row, size_t size)
{
    if (!error && fwrite(row, size, 1, table) != 1)
        error = errno;
}

void tables_add_change(change_t change)
{
    add(changes, &change, sizeof change);
}

void tables_add_access(access_t access)
{
    add(accesses, &access, sizeof access);
}

void tables_add_result(result_t result)
{
    add(results, &result, sizeof result);
}

bool tables_close(void)
{
    errno = error;
    return !error && fclose(changes) == 0 && fclose(accesses) == 0 && fclose(results) == 0;
}
