/* SPDX-License-Identifier: MIT
 *
 * RV32I instructions, as names and operands and as words.
 */
#ifndef INSTRUCTION_H
#define INSTRUCTION_H

#include <stdint.h>

/* clang-format off */
typedef enum {
    /* The 19 that every CPU of the course has. */
    ADD, ADDI, AND, ANDI, AUIPC, BEQ, BNE, JAL, JALR, LB, LUI, LW, OR, ORI, SB, SLLI, SRLI, SW, XOR,
    /* The rest. */
    BGE, BGEU, BLT, BLTU, LBU, LH, LHU, SH, SLL, SLT, SLTI, SLTIU, SLTU, SRA, SRAI, SRL, SUB, XORI,
    FENCE, EBREAK, UNIMP,
    UNKNOWN
} Operation;
/* clang-format on */

enum {
    ZERO = 0,
    SP = 2,
    GP = 3,
    TP = 4,
    T6 = 31
};

/* A set of registers, with one bit for each. */
typedef uint32_t Registers;
#define ALL_REGISTERS UINT32_MAX
#define REGISTER(number) (1u << (number))

/* A register that the instruction does not have is ZERO. */
typedef struct {
    Operation operation;
    int rd, rs1, rs2;
    int32_t immediate;
} Instruction;

Instruction decode(uint32_t word);
uint32_t encode(Instruction instruction);
int is_branch(Operation operation);

#endif
