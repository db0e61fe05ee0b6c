/* SPDX-License-Identifier: MIT
 *
 * With NPU_GUARD_STORES, this is included before each of the user's files. Any sw there could reach
 * the NPU, so the assembler is told to put a nop after every one. Assembly files are left alone,
 * because they may count their own instructions.
 */
#ifndef __ASSEMBLER__

/* The macro removes itself to reach the real instruction, and is then defined again. */
__asm__(".ifndef .Lnpu_guarded\n" /* -flto joins the files */
        ".set .Lnpu_guarded, 1\n"
        ".macro npu_guard_sw\n"
        ".macro sw operands:vararg\n"
        ".purgem sw\n"
        "sw \\operands\n"
        "nop\n"
        "npu_guard_sw\n"
        ".endm\n"
        ".endm\n"
        "npu_guard_sw\n"
        ".endif");

#endif
