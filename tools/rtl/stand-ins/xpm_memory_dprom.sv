// SPDX-License-Identifier: MIT
// A dual-port ROM.
module xpm_memory_dprom #(
    parameter MEMORY_SIZE = 2048, MEMORY_INIT_FILE = "none", MEMORY_INIT_PARAM = "0",
              ECC_MODE = "no_ecc", CLOCKING_MODE = "common_clock",
    parameter ADDR_WIDTH_A = 6, RST_MODE_A = "SYNC", READ_DATA_WIDTH_A = 32, READ_LATENCY_A = 2,
              READ_RESET_VALUE_A = "0",
    parameter ADDR_WIDTH_B = 6, RST_MODE_B = "SYNC", READ_DATA_WIDTH_B = 32, READ_LATENCY_B = 2,
              READ_RESET_VALUE_B = "0",
    // These have no effect here.
    parameter MEMORY_PRIMITIVE = "auto", MEMORY_OPTIMIZATION = "true", USE_MEM_INIT = 1,
              USE_MEM_INIT_MMI = 0, IGNORE_INIT_SYNTH = 0, MESSAGE_CONTROL = 0, SIM_ASSERT_CHK = 0,
              USE_EMBEDDED_CONSTRAINT = 0, WAKEUP_TIME = "disable_sleep", AUTO_SLEEP_TIME = 0,
              CASCADE_HEIGHT = 0, RAM_DECOMP = "auto", WRITE_PROTECT = 1, ECC_TYPE = "none",
              ECC_BIT_RANGE = "7:0"
) (
    input wire sleep,
    input wire clka, ena, rsta, regcea, injectsbiterra, injectdbiterra,
    input wire [ADDR_WIDTH_A-1:0] addra,
    output wire [READ_DATA_WIDTH_A-1:0] douta,
    output wire sbiterra, dbiterra,
    input wire clkb, enb, rstb, regceb, injectsbiterrb, injectdbiterrb,
    input wire [ADDR_WIDTH_B-1:0] addrb,
    output wire [READ_DATA_WIDTH_B-1:0] doutb,
    output wire sbiterrb, dbiterrb
);
  npu_run_memory #(
      .SIZE(MEMORY_SIZE), .INIT_FILE(MEMORY_INIT_FILE), .INIT_PARAM(MEMORY_INIT_PARAM),
      .ECC_MODE(ECC_MODE), .CLOCKING_MODE(CLOCKING_MODE), .ADDR_A(ADDR_WIDTH_A),
      .WRITE_A(READ_DATA_WIDTH_A), .READ_A(READ_DATA_WIDTH_A), .LATENCY_A(READ_LATENCY_A),
      .RESET_VALUE_A(READ_RESET_VALUE_A), .RST_MODE_A(RST_MODE_A), .ADDR_B(ADDR_WIDTH_B),
      .READ_B(READ_DATA_WIDTH_B), .LATENCY_B(READ_LATENCY_B), .RESET_VALUE_B(READ_RESET_VALUE_B),
      .RST_MODE_B(RST_MODE_B)
  ) memory (
      .wea('0), .dina('0), .web('0), .dinb('0), .*
  );

  assign {sbiterra, dbiterra, sbiterrb, dbiterrb} = '0;
endmodule
