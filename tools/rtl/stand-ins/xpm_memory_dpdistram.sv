// SPDX-License-Identifier: MIT
// A distributed RAM: port A reads and writes, and port B reads.
module xpm_memory_dpdistram #(
    parameter MEMORY_SIZE = 2048, MEMORY_INIT_FILE = "none", MEMORY_INIT_PARAM = "0",
              CLOCKING_MODE = "common_clock",
    parameter ADDR_WIDTH_A = 6, RST_MODE_A = "SYNC", WRITE_DATA_WIDTH_A = 32,
              BYTE_WRITE_WIDTH_A = WRITE_DATA_WIDTH_A, READ_DATA_WIDTH_A = 32, READ_LATENCY_A = 2,
              READ_RESET_VALUE_A = "0",
    parameter ADDR_WIDTH_B = 6, RST_MODE_B = "SYNC", READ_DATA_WIDTH_B = 32, READ_LATENCY_B = 2,
              READ_RESET_VALUE_B = "0",
    // These have no effect here.
    parameter MEMORY_PRIMITIVE = "auto", MEMORY_OPTIMIZATION = "true", USE_MEM_INIT = 1,
              USE_MEM_INIT_MMI = 0, IGNORE_INIT_SYNTH = 0, MESSAGE_CONTROL = 0, SIM_ASSERT_CHK = 0,
              USE_EMBEDDED_CONSTRAINT = 0
) (
    input wire clka, ena, rsta, regcea,
    input wire [ADDR_WIDTH_A-1:0] addra,
    input wire [WRITE_DATA_WIDTH_A/BYTE_WRITE_WIDTH_A-1:0] wea,
    input wire [WRITE_DATA_WIDTH_A-1:0] dina,
    output wire [READ_DATA_WIDTH_A-1:0] douta,
    input wire clkb, enb, rstb, regceb,
    input wire [ADDR_WIDTH_B-1:0] addrb,
    output wire [READ_DATA_WIDTH_B-1:0] doutb
);
  npu_run_memory #(
      .SIZE(MEMORY_SIZE), .INIT_FILE(MEMORY_INIT_FILE), .INIT_PARAM(MEMORY_INIT_PARAM),
      .CLOCKING_MODE(CLOCKING_MODE), .ADDR_A(ADDR_WIDTH_A), .WRITE_A(WRITE_DATA_WIDTH_A),
      .BYTE_A(BYTE_WRITE_WIDTH_A), .READ_A(READ_DATA_WIDTH_A), .LATENCY_A(READ_LATENCY_A),
      .RESET_VALUE_A(READ_RESET_VALUE_A), .RST_MODE_A(RST_MODE_A), .ADDR_B(ADDR_WIDTH_B),
      .READ_B(READ_DATA_WIDTH_B), .LATENCY_B(READ_LATENCY_B), .RESET_VALUE_B(READ_RESET_VALUE_B),
      .RST_MODE_B(RST_MODE_B)
  ) memory (
      .web('0), .dinb('0), .*
  );
endmodule
