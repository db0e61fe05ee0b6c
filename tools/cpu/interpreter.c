/* SPDX-License-Identifier: MIT */
#include "interpreter.h"

enum {
    OPCODE_FENCE = 0x0f,
    OPCODE_LOAD = 0x03,
    OPCODE_IMMEDIATE = 0x13,
    OPCODE_AUIPC = 0x17,
    OPCODE_STORE = 0x23,
    OPCODE_REGISTER = 0x33,
    OPCODE_LUI = 0x37,
    OPCODE_BRANCH = 0x63,
    OPCODE_JALR = 0x67,
    OPCODE_JAL = 0x6f,
    OPCODE_SYSTEM = 0x73,
};

enum {
    UART_STATUS = ABI_UART_BASE + 5,
    UART_READY_TO_SEND = 0x60
};

static bool in_ram(uint32_t address)
{
    return address >= ABI_RAM_BASE && address < ABI_BOARD_RAM_END;
}

static uint32_t read_ram(const board_t *board, uint32_t address, unsigned size)
{
    const uint8_t *word = &board->ram[(address & ~3u) - ABI_RAM_BASE];
    uint32_t value = word[0] | word[1] << 8 | word[2] << 16 | (uint32_t)word[3] << 24;

    return value >> 8 * (address % 4) & npu_size_mask(size);
}

/* `alternative` selects sub and sra. */
static uint32_t arithmetic(unsigned funct3, bool alternative, uint32_t a, uint32_t b)
{
    switch (funct3) {
    case 0:
        return alternative ? a - b : a + b;
    case 1:
        return a << b % 32;
    case 2:
        return (int32_t)a < (int32_t)b;
    case 3:
        return a < b;
    case 4:
        return a ^ b;
    case 5:
        return alternative ? (uint32_t)((int32_t)a >> b % 32) : a >> b % 32;
    case 6:
        return a | b;
    default:
        return a & b;
    }
}

/* In 64 bits, the one signed division that overflows gives the result that RISC-V specifies. */
static uint32_t multiply_or_divide(unsigned funct3, uint32_t a, uint32_t b)
{
    int64_t signed_a = (int32_t)a, signed_b = (int32_t)b;

    switch (funct3) {
    case 0:
        return a * b;
    case 1:
        return (uint32_t)(signed_a * signed_b >> 32);
    case 2:
        return (uint32_t)(signed_a * b >> 32);
    case 3:
        return (uint32_t)((uint64_t)a * b >> 32);
    case 4:
        return b ? (uint32_t)(signed_a / signed_b) : UINT32_MAX;
    case 5:
        return b ? a / b : UINT32_MAX;
    case 6:
        return b ? (uint32_t)(signed_a % signed_b) : a;
    default:
        return b ? a % b : a;
    }
}

/* An odd condition is the opposite of the even one before it. */
static bool is_taken(CpuCondition condition, uint32_t a, uint32_t b)
{
    bool holds = condition >= CPU_BLTU  ? a < b
                 : condition >= CPU_BLT ? (int32_t)a < (int32_t)b
                                        : a == b;

    return holds != condition % 2;
}

/* cpu_run() has charged the access up to an acknowledge that comes without waiting. */
static NpuReply access_npu(board_t *board, NpuAccess access)
{
    uint64_t prompt_ack = board->timing.ticks / CPU_TICKS_PER_CYCLE + board->waited;
    uint64_t ready = prompt_ack - (access.write ? 1 : 2);
    NpuReply reply;

    access.cycle = ready > board->next_request ? ready : board->next_request;
    reply = npu_access(&board->npu, &access);
    board->waited += reply.ack - prompt_ack;
    board->last_request = access.cycle;
    board->next_request = reply.ack + NPU_BUS_GAP;
    return reply;
}

/* A load puts its result in *value. Other devices, such as a timer, read as zero. */
static step_t access_memory(board_t *board, const CpuExecution *run, unsigned funct3, bool store,
                            uint32_t *value)
{
    uint32_t address = run->operand;
    unsigned size = 1u << funct3 % 4;

    if (size > 4 || address % size) {
        return STEP_FAULT;
    }
    if (run->on_npu) {
        NpuAccess access = {.offset = address - NPU_ADDRESS, .size = size, .write = store};
        NpuReply reply;

        access.value = store ? *value & npu_size_mask(size) : 0;
        reply = access_npu(board, access);
        if (reply.hangs) {
            return STEP_FAULT;
        }
        if (store && access.offset == NPU_STATUS && access.value == 0) {
            return STEP_MARK;
        }
        *value = reply.value;
    } else if (!in_ram(address)) {
        *value = address == UART_STATUS ? UART_READY_TO_SEND : 0;
    } else if (store) {
        for (unsigned i = 0; i < size; i++) {
            board->ram[address - ABI_RAM_BASE + i] = (uint8_t)(*value >> 8 * i);
        }
    } else {
        *value = read_ram(board, address, size);
    }
    if (funct3 < 2 && *value >> (8 * size - 1)) {
        *value |= ~npu_size_mask(size);
    }
    return STEP_DONE;
}

static CpuExecution execution_of(const board_t *board, const CpuInstruction *insn)
{
    uint32_t a = board->x[insn->rs1], b = board->x[insn->rs2];
    CpuExecution run = {.pc = board->pc, .next_pc = board->pc + 4};

    run.operand = (insn->cost == CPU_SHIFT ? b : a) + insn->immediate;
    run.on_npu = cpu_uses_memory(insn) && run.operand - NPU_ADDRESS < NPU_WINDOW_SIZE;
    run.taken = insn->cost == CPU_BRANCH && is_taken(insn->condition, a, b);
    if (run.taken || insn->cost == CPU_JAL) {
        run.next_pc = run.pc + insn->immediate;
    } else if (insn->cost == CPU_JALR) {
        run.next_pc = run.operand & ~1u;
    }
    return run;
}

static step_t execute(board_t *board, uint32_t bits, const CpuInstruction *insn,
                      const CpuExecution *run)
{
    uint32_t a = board->x[insn->rs1], b = board->x[insn->rs2];
    uint32_t *result = &board->x[bits >> 7 & 31];
    unsigned funct3 = bits >> 12 & 7;
    bool alternative = bits >> 30 & 1;

    switch (bits & 0x7f) {
    case OPCODE_LOAD:
        return access_memory(board, run, funct3, false, result);
    case OPCODE_STORE:
        return access_memory(board, run, funct3, true, &b);
    case OPCODE_IMMEDIATE:
        *result = arithmetic(funct3, alternative && funct3 == 5, a, insn->immediate);
        break;
    case OPCODE_REGISTER:
        *result = insn->cost == CPU_MULTIPLY || insn->cost == CPU_DIVIDE
                      ? multiply_or_divide(funct3, a, b)
                      : arithmetic(funct3, alternative, a, b);
        break;
    case OPCODE_LUI:
        *result = bits & ~0xfffu;
        break;
    case OPCODE_AUIPC:
        *result = run->pc + (bits & ~0xfffu);
        break;
    case OPCODE_JAL:
    case OPCODE_JALR:
        *result = run->pc + 4;
        break;
    case OPCODE_SYSTEM: /* every CSR reads as zero, and nothing can trap */
        *result = 0;
        return funct3 ? STEP_DONE : STEP_FAULT;
    case OPCODE_BRANCH:
    case OPCODE_FENCE:
        break;
    default:
        return STEP_FAULT;
    }
    return STEP_DONE;
}

static bool is_final_jump(const board_t *board, const CpuExecution *run)
{
    return run->next_pc == run->pc ||
           (in_ram(run->pc + 4) && read_ram(board, run->pc + 4, 4) == ABI_MAGIC_END_SPIN);
}

step_t board_step(board_t *board)
{
    if (!in_ram(board->pc) || board->pc % 4) {
        return STEP_FAULT;
    }

    uint32_t bits = read_ram(board, board->pc, 4);
    CpuInstruction insn = cpu_decode(bits);
    CpuExecution run = execution_of(board, &insn);

    if (insn.cost == CPU_JAL && is_final_jump(board, &run)) {
        return STEP_END;
    }
    cpu_run(&board->timing, &insn, &run);

    step_t step = execute(board, bits, &insn, &run);

    board->x[0] = 0;
    if (step != STEP_FAULT) {
        board->pc = run.next_pc;
    }
    return step;
}
