/* SPDX-License-Identifier: MIT */
#include "instruction.h"

/* The formats of the RISC-V specification. SHIFT is I with a 5-bit immediate. */
typedef enum {
    R,
    I,
    SHIFT,
    S,
    B,
    U,
    J,
    NO_OPERANDS,
    IGNORED_OPERANDS
} Format;

static const uint32_t fixed_bits[] = {
    [R] = 0xfe00707f,
    [I] = 0x707f,
    [SHIFT] = 0xfe00707f,
    [S] = 0x707f,
    [B] = 0x707f,
    [U] = 0x7f,
    [J] = 0x7f,
    [NO_OPERANDS] = UINT32_MAX,
    [IGNORED_OPERANDS] = 0x707f,
};

/* clang-format off */
static const struct {
    Format format;
    uint32_t bits;
} encodings[UNKNOWN] = {
    [ADD] = {R, 0x0033},      [SLL] = {R, 0x1033},      [SLT] = {R, 0x2033},
    [SLTU] = {R, 0x3033},     [XOR] = {R, 0x4033},      [SRL] = {R, 0x5033},
    [OR] = {R, 0x6033},       [AND] = {R, 0x7033},
    [SUB] = {R, 0x40000033},  [SRA] = {R, 0x40005033},
    [ADDI] = {I, 0x0013},     [SLTI] = {I, 0x2013},     [SLTIU] = {I, 0x3013},
    [XORI] = {I, 0x4013},     [ORI] = {I, 0x6013},      [ANDI] = {I, 0x7013},
    [SLLI] = {SHIFT, 0x1013}, [SRLI] = {SHIFT, 0x5013}, [SRAI] = {SHIFT, 0x40005013},
    [LB] = {I, 0x0003},       [LH] = {I, 0x1003},       [LW] = {I, 0x2003},
    [LBU] = {I, 0x4003},      [LHU] = {I, 0x5003},
    [SB] = {S, 0x0023},       [SH] = {S, 0x1023},       [SW] = {S, 0x2023},
    [BEQ] = {B, 0x0063},      [BNE] = {B, 0x1063},      [BLT] = {B, 0x4063},
    [BGE] = {B, 0x5063},      [BLTU] = {B, 0x6063},     [BGEU] = {B, 0x7063},
    [LUI] = {U, 0x37},        [AUIPC] = {U, 0x17},
    [JAL] = {J, 0x6f},        [JALR] = {I, 0x0067},
    [FENCE] = {IGNORED_OPERANDS, 0x000f},
    [EBREAK] = {NO_OPERANDS, 0x00100073},
    [UNIMP] = {NO_OPERANDS, 0xc0001073},
};
/* clang-format on */

/* Takes `count` bits from position `from`, and puts them at position `to`. */
static uint32_t move(uint32_t word, int from, int count, int to)
{
    return (word >> from & ((1u << count) - 1)) << to;
}

/* Copies the word's top bit to position `to` and all above it. */
static uint32_t sign(uint32_t word, int to)
{
    return word >> 31 ? UINT32_MAX << to : 0;
}

static Instruction with_operands(Operation operation, uint32_t word)
{
    int rd = (int)move(word, 7, 5, 0);
    int rs1 = (int)move(word, 15, 5, 0);
    int rs2 = (int)move(word, 20, 5, 0);
    uint32_t immediate;

    switch (encodings[operation].format) {
    case R:
        return (Instruction){operation, rd, rs1, rs2, 0};
    case I:
        return (Instruction){operation, rd, rs1, ZERO, (int32_t)(sign(word, 12) | word >> 20)};
    case SHIFT:
        return (Instruction){operation, rd, rs1, ZERO, rs2};
    case S:
        immediate = sign(word, 12) | move(word, 25, 7, 5) | move(word, 7, 5, 0);
        return (Instruction){operation, ZERO, rs1, rs2, (int32_t)immediate};
    case B:
        immediate =
            sign(word, 12) | move(word, 7, 1, 11) | move(word, 25, 6, 5) | move(word, 8, 4, 1);
        return (Instruction){operation, ZERO, rs1, rs2, (int32_t)immediate};
    case U:
        return (Instruction){operation, rd, ZERO, ZERO, (int32_t)move(word, 12, 20, 12)};
    case J:
        immediate =
            sign(word, 20) | move(word, 12, 8, 12) | move(word, 20, 1, 11) | move(word, 21, 10, 1);
        return (Instruction){operation, rd, ZERO, ZERO, (int32_t)immediate};
    default:
        return (Instruction){.operation = operation};
    }
}

Instruction decode(uint32_t word)
{
    for (Operation operation = 0; operation < UNKNOWN; operation++) {
        if ((word & fixed_bits[encodings[operation].format]) == encodings[operation].bits)
            return with_operands(operation, word);
    }
    return (Instruction){.operation = UNKNOWN};
}

uint32_t encode(Instruction instruction)
{
    uint32_t value = (uint32_t)instruction.immediate;
    uint32_t word = encodings[instruction.operation].bits | (uint32_t)instruction.rd << 7 |
                    (uint32_t)instruction.rs1 << 15 | (uint32_t)instruction.rs2 << 20;

    switch (encodings[instruction.operation].format) {
    case I:
    case SHIFT:
        return word | value << 20;
    case S:
        return word | move(value, 5, 7, 25) | move(value, 0, 5, 7);
    case B:
        return word | move(value, 12, 1, 31) | move(value, 11, 1, 7) | move(value, 5, 6, 25) |
               move(value, 1, 4, 8);
    case U:
        return word | move(value, 12, 20, 12);
    case J:
        return word | move(value, 20, 1, 31) | move(value, 12, 8, 12) | move(value, 11, 1, 20) |
               move(value, 1, 10, 21);
    default:
        return word;
    }
}

int is_branch(Operation operation)
{
    return operation != UNKNOWN && encodings[operation].format == B;
}
