// SPDX-License-Identifier: MIT
// A single-port ROM.
module xpm_memory_sprom #(
    parameter MEMORY_SIZE = 2048, MEMORY_INIT_FILE = "none", MEMORY_INIT_PARAM = "0",
              ECC_MODE = "no_ecc",
    parameter ADDR_WIDTH_A = 6, RST_MODE_A = "SYNC", READ_DATA_WIDTH_A = 32, READ_LATENCY_A = 2,
              READ_RESET_VALUE_A = "0",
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
    output wire sbiterra, dbiterra
);
  npu_run_memory #(
      .SIZE(MEMORY_SIZE), .INIT_FILE(MEMORY_INIT_FILE), .INIT_PARAM(MEMORY_INIT_PARAM),
      .ECC_MODE(ECC_MODE), .ADDR_A(ADDR_WIDTH_A), .WRITE_A(READ_DATA_WIDTH_A),
      .READ_A(READ_DATA_WIDTH_A), .LATENCY_A(READ_LATENCY_A), .RESET_VALUE_A(READ_RESET_VALUE_A),
      .RST_MODE_A(RST_MODE_A)
  ) memory (
      .wea('0), .dina('0), .clkb('0), .rstb('0), .enb('0), .regceb('0), .web('0), .addrb('0),
      .dinb('0), .doutb(), .*
  );

  assign {sbiterra, dbiterra} = '0;
endmodule
