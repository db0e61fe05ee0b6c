/* SPDX-License-Identifier: MIT
 *
 * A Wishbone master round the Verilated design, Vtop, behind the seam of npu-rtl-abi.h.
 */
#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

#include "Vtop.h"
#include "Vtop__Syms.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif

#include "npu-rtl-abi.h"

static std::runtime_error stopped(const char *file, int line, const std::string &why)
{
    std::string place = file && *file ? std::string(file) + ":" + std::to_string(line) + ": " : "";

    return std::runtime_error("the simulation stopped: " + place + why);
}

void vl_finish(const char *file, int line, const char *)
{
    throw stopped(file, line, "$finish");
}

void vl_stop(const char *file, int line, const char *)
{
    throw stopped(file, line, "$stop, $fatal or a failed assertion");
}

void vl_fatal(const char *file, int line, const char *, const char *message)
{
    throw stopped(file, line, message);
}

namespace
{

const int POWER_ON_CYCLES = 4;
const int PERIOD = 10; /* ns */
const uint64_t CYCLES_BETWEEN_REST_CHECKS = 512;

Vtop *top;
uint64_t cycle; /* the first that has not happened yet */
std::string failure;
#if VM_TRACE
VerilatedVcdC *waves;
#endif

void settle(int time_in_cycle)
{
    top->contextp()->time(PERIOD * cycle + time_in_cycle);
    top->eval();
#if VM_TRACE
    if (waves)
        waves->dump(top->contextp()->time());
#endif
}

/* Inputs change just after the rising edge that starts a cycle. Outputs are read after this. */
void begin_cycle()
{
#if VM_TRACE
    settle(0);
#endif
    top->clk_i = 0;
    settle(PERIOD / 2);
}

void end_cycle()
{
    cycle++;
    top->clk_i = 1;
    top->contextp()->time(PERIOD * cycle);
    top->eval();
}

void run_cycle()
{
    begin_cycle();
    end_cycle();
}

/* A design that one idle cycle leaves exactly as it was will stay so. All of its state is here. */
bool is_at_rest()
{
    const char *state = reinterpret_cast<const char *>(top->rootp->vlSymsp);
    std::vector<char> before(state, state + sizeof(Vtop__Syms));

    run_cycle();
    return std::memcmp(before.data(), state, before.size()) == 0;
}

/* The CPU may compute for millions of cycles between two accesses. */
void idle_until(uint64_t end)
{
    for (uint64_t idled = 1; cycle < end; idled++) {
        if (idled % CYCLES_BETWEEN_REST_CHECKS != 0)
            run_cycle();
        else if (is_at_rest())
            cycle = end;
    }
}

const char *refusal()
{
#ifdef HAS_wb_err_o
    if (top->wb_err_o)
        return "wb_err_o, instead of an acknowledge";
#endif
#ifdef HAS_wb_rty_o
    if (top->wb_rty_o)
        return "wb_rty_o, instead of an acknowledge";
#endif
    return nullptr;
}

NpuRtlAnswer transfer(const NpuRtlRequest &request)
{
    NpuRtlAnswer answer = {};

    idle_until(request.cycle);
    top->wb_adr_i = request.address;
    top->wb_dat_i = request.data;
    top->wb_sel_i = request.select;
    top->wb_we_i = request.write;
    top->wb_stb_i = top->wb_cyc_i = 1;
    while (!answer.answered && !answer.failure && cycle <= request.cycle + request.patience) {
        begin_cycle();
        answer = {cycle, top->wb_dat_o, top->wb_ack_o != 0, refusal()};
        end_cycle();
    }
    /* The next request is at least a cycle away, so these stay low for that long. */
    top->wb_stb_i = top->wb_cyc_i = top->wb_we_i = 0;
    return answer;
}

/* Returns what stopped the design, now or earlier, if anything has. */
template <typename Action> const char *guarded(Action action)
{
    try {
        if (failure.empty())
            action();
    } catch (const std::exception &error) {
        failure = error.what();
        std::replace_if(
            failure.begin(), failure.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
    }
    return failure.empty() ? nullptr : failure.c_str();
}

const char *power_on(const char *wave)
{
    return guarded([wave] {
        VerilatedContext *context = new VerilatedContext;

        context->threads(1);
        context->traceEverOn(wave != nullptr);
        top = new Vtop(context);
        top->rst_i = 1;
        for (int i = 0; i < POWER_ON_CYCLES; i++) {
            run_cycle();
            cycle = 0;
        }
        top->rst_i = 0;
#if VM_TRACE
        waves = new VerilatedVcdC;
        top->trace(waves, 99);
        waves->open(wave);
#endif
    });
}

NpuRtlAnswer bus_access(const NpuRtlRequest *request)
{
    NpuRtlAnswer answer = {};

    if (const char *why = guarded([&] { answer = transfer(*request); }))
        answer.failure = why;
    return answer;
}

void reset(uint64_t when)
{
    guarded([when] {
        idle_until(when);
        top->rst_i = 1;
        run_cycle();
        top->rst_i = 0;
    });
}

void flush()
{
#if VM_TRACE
    try {
        waves->flush();
    } catch (const std::exception &error) {
        fprintf(stderr, "%s\n", error.what());
    }
#endif
}

} // namespace

extern "C" {
__attribute__((visibility("default")))
NpuRtlLibrary npu_rtl_library_1 = {power_on, bus_access, reset, flush};
}
