/*
 * The teaching NPU: the meter, a region that only the emulator has
 *
 * It lets a guest read the counters and name parts of its run, and takes no
 * bus time.  docs/device.md lists the registers.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "qemu/units.h"
#include "qobject/qdict.h"
#include "hw/core/cpu.h"
#include "hw/registerfields.h"
#include "cod-cpu.h"
#include "cod-npu.h"
#include "trace.h"

/* The counters come first, at 8 bytes each. */
REG32(REGION_BEGIN, 0x100)
REG32(REGION_END, 0x104)
REG32(MARK, 0x108)
REG32(MATRICES, 0x10c)

#define MAX_REGIONS 256
#define MAX_REGION_NAME 64
#define MAX_MATRIX_SIZE 256
#define MAX_MARKED_BYTES (256 * MiB)
#define MARK_OVERHEAD_BYTES 256

static uint32_t cod_npu_read_counter(CodNpuState *s, hwaddr offset, bool guest)
{
    uint64_t count;

    if (!guest && current_cpu) {
        return 0; /* a page table walk, in which there is no time to be had */
    }
    count = cod_npu_totals(s).count[offset / 8];
    if (offset % 8) {
        return guest ? s->meter_high : count >> 32;
    }
    if (guest) {
        s->meter_high = count >> 32;
    }
    return count;
}

static MemTxResult cod_npu_meter_read(void *opaque, hwaddr offset,
                                      uint64_t *data, unsigned size,
                                      MemTxAttrs attrs)
{
    CodNpuState *s = opaque;
    bool guest = cod_npu_from_guest(attrs);

    *data = 0;
    if (offset / 8 < COD_NPU_COUNTERS) {
        *data = cod_npu_read_counter(s, offset, guest);
    } else if (guest) {
        qemu_log_mask(LOG_GUEST_ERROR, "%s: bad offset 0x%" HWADDR_PRIx "\n",
                      __func__, offset);
    }
    trace_cod_npu_meter_read(offset, *data);
    return MEMTX_OK;
}

static CodNpuRegion *cod_npu_find_region(CodNpuState *s, uint32_t name_address)
{
    char raw[MAX_REGION_NAME + 1] = "";
    g_autofree char *name = NULL;
    CodNpuRegion *region;

    cod_cpu_read_ram(current_cpu, name_address, raw, MAX_REGION_NAME);
    name = g_utf8_make_valid(raw, -1);
    for (char *c = name; *c; c++) {
        *c = g_ascii_iscntrl(*c) ? ' ' : *c;
    }
    for (guint i = 0; i < s->regions->len; i++) {
        region = s->regions->pdata[i];
        if (g_str_equal(region->name, name) || i == MAX_REGIONS) {
            return region;
        }
    }
    region = g_new0(CodNpuRegion, 1);
    region->name = g_strdup(s->regions->len < MAX_REGIONS ? name : "(others)");
    g_ptr_array_add(s->regions, region);
    return region;
}

static void cod_npu_begin_region(CodNpuState *s, uint32_t name_address)
{
    CodNpuOpenRegion *open;

    /* Deeper ones are still counted, so that each end finds its begin. */
    if (s->region_depth++ >= COD_NPU_REGION_DEPTH) {
        qemu_log_mask(LOG_GUEST_ERROR, "%s: nested too deeply\n", __func__);
        return;
    }
    open = &s->open_regions[s->region_depth - 1];
    open->region = cod_npu_find_region(s, name_address);
    open->at_begin = cod_npu_totals(s);
    cod_npu_record_note(s, "begin %s", open->region->name);
}

static void cod_npu_end_region(CodNpuState *s)
{
    CodNpuTotals now = cod_npu_totals(s);
    CodNpuOpenRegion *open;

    if (s->region_depth == 0) {
        qemu_log_mask(LOG_GUEST_ERROR, "%s: no region is open\n", __func__);
        return;
    }
    if (--s->region_depth >= COD_NPU_REGION_DEPTH) {
        return;
    }
    open = &s->open_regions[s->region_depth];
    open->region->runs++;
    for (int i = 0; i < COD_NPU_COUNTERS; i++) {
        open->region->totals.count[i] += now.count[i] - open->at_begin.count[i];
    }
    cod_npu_record_note(s, "end");
}

/*
 * Reports the counters, and the memory that the two words at @span (address
 * and length) name.  The pc lets the reader tell whose mark it is.
 */
static void cod_npu_mark(CodNpuState *s, uint32_t span)
{
    CodNpuTotals totals = cod_npu_totals(s);
    uint32_t length = span ? cod_cpu_read_word(current_cpu, span + 4) : 0;
    g_autofree guchar *bytes = NULL;
    g_autofree char *text = NULL;
    QDict *event;

    s->marked_bytes += (uint64_t)length + MARK_OVERHEAD_BYTES;
    if (s->marked_bytes > MAX_MARKED_BYTES) {
        qemu_log_mask(LOG_GUEST_ERROR, "%s: too much marked\n", __func__);
        return;
    }
    bytes = g_malloc0(length + 1);
    cod_cpu_read_ram(current_cpu, cod_cpu_read_word(current_cpu, span), bytes,
                     length);
    text = g_base64_encode(bytes, length);

    event = qdict_new();
    qdict_put(event, "totals", cod_npu_totals_dict(&totals));
    qdict_put_int(event, "pc", cod_cpu_access_pc(current_cpu));
    qdict_put_str(event, "data", text);
    cod_npu_report(s, "mark", event);
}

static void cod_npu_note_matrix(CodNpuState *s, char name, uint32_t address,
                                uint32_t rows, uint32_t columns)
{
    for (uint32_t i = 0; i < rows; i++, address += columns) {
        uint8_t row[MAX_MATRIX_SIZE] = { 0 };
        char text[2 * MAX_MATRIX_SIZE + 1] = "";

        cod_cpu_read_ram(current_cpu, address, row, columns);
        for (uint32_t j = 0; j < columns; j++) {
            snprintf(&text[2 * j], 3, "%02x", row[j]);
        }
        cod_npu_record_note(s, "%c %s", name, text);
    }
}

/* Puts a product's operands in the trace.  @words holds A, B, M, N and K. */
static void cod_npu_name_matrices(CodNpuState *s, uint32_t words)
{
    uint32_t a = cod_cpu_read_word(current_cpu, words);
    uint32_t b = cod_cpu_read_word(current_cpu, words + 4);
    uint32_t m = cod_cpu_read_word(current_cpu, words + 8);
    uint32_t n = cod_cpu_read_word(current_cpu, words + 12);
    uint32_t k = cod_cpu_read_word(current_cpu, words + 16);

    cod_npu_record_note(s, "matrices %u %u %u", m, n, k);
    if (s->trace_text && MAX(m, MAX(n, k)) <= MAX_MATRIX_SIZE) {
        cod_npu_note_matrix(s, 'a', a, m, k);
        cod_npu_note_matrix(s, 'b', b, k, n);
    }
}

static MemTxResult cod_npu_meter_write(void *opaque, hwaddr offset,
                                       uint64_t data, unsigned size,
                                       MemTxAttrs attrs)
{
    CodNpuState *s = opaque;

    /* Each of these registers takes an address in the writing hart's view. */
    if (!cod_npu_from_guest(attrs) || !current_cpu) {
        return MEMTX_ERROR;
    }
    trace_cod_npu_meter_write(offset, data);
    switch (offset) {
    case A_REGION_BEGIN:
        cod_npu_begin_region(s, data);
        break;
    case A_REGION_END:
        cod_npu_end_region(s);
        break;
    case A_MARK:
        cod_npu_mark(s, data);
        break;
    case A_MATRICES:
        cod_npu_name_matrices(s, data);
        break;
    default:
        qemu_log_mask(LOG_GUEST_ERROR, "%s: bad offset 0x%" HWADDR_PRIx "\n",
                      __func__, offset);
        return MEMTX_DECODE_ERROR; /* most likely it ran off the NPU's end */
    }
    return MEMTX_OK;
}

const MemoryRegionOps cod_npu_meter_ops = {
    .read_with_attrs = cod_npu_meter_read,
    .write_with_attrs = cod_npu_meter_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 4, .max_access_size = 4 },
};
