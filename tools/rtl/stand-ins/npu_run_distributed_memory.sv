// SPDX-License-Identifier: MIT
// The memory behind each Distributed Memory Generator stand-in. It is written and read at a, and
// also read at dpra. spo and dpo follow at once, and qspo and qdpo after a clock.
module npu_run_distributed_memory #(
    parameter int ADDR = 6, WIDTH = 16, DEPTH = 64,
    parameter INIT_FILE = "none",
    parameter bit REG_A_D_INPUTS = 0, REG_DPRA_INPUT = 0, QUALIFY_WE = 0, QCE_JOINED = 0,
    parameter bit SYNC_ENABLE = 1, HAS_QDPO_CLK = 0, HAS_I_CE = 0
) (
    input wire [ADDR-1:0] a, dpra,
    input wire [WIDTH-1:0] d,
    input wire clk, we, i_ce, qspo_ce, qdpo_ce, qdpo_clk,
    input wire qspo_rst, qdpo_rst, qspo_srst, qdpo_srst,
    output wire [WIDTH-1:0] spo, dpo, qspo, qdpo
);
  logic [WIDTH-1:0] cells[DEPTH];

  initial begin
    for (int i = 0; i < DEPTH; i++) cells[i] = 0;
    if (INIT_FILE != "none") $readmemh(INIT_FILE, cells);
  end

  wire second_clk = HAS_QDPO_CLK ? qdpo_clk : clk;
  wire second_ce = QCE_JOINED ? qspo_ce : qdpo_ce;
  wire input_ce = HAS_I_CE ? i_ce : qspo_ce;

  logic [ADDR-1:0] held_a = 0, held_dpra = 0;
  logic [WIDTH-1:0] held_d = 0;
  logic held_we = 0;

  always @(posedge clk) begin
    if (input_ce) {held_a, held_d} <= {a, d};
    if (input_ce || !QUALIFY_WE) held_we <= we;
  end

  always @(posedge second_clk) if (second_ce) held_dpra <= dpra;

  wire [ADDR-1:0] address = REG_A_D_INPUTS ? held_a : a;

  always @(posedge clk)
    if (REG_A_D_INPUTS ? held_we : we) cells[address] <= REG_A_D_INPUTS ? held_d : d;

  assign spo = cells[address];
  assign dpo = cells[REG_DPRA_INPUT ? held_dpra : dpra];

  // With SYNC_ENABLE, a synchronous reset waits for the clock enable.
  npu_run_registers #(.WIDTH(WIDTH)) first (
      .clk, .enable(qspo_ce), .enable_last(qspo_ce), .async_reset(qspo_rst),
      .reset(qspo_srst && (!SYNC_ENABLE || qspo_ce)), .d(spo), .q(qspo)
  );
  npu_run_registers #(.WIDTH(WIDTH)) second (
      .clk(second_clk), .enable(second_ce), .enable_last(second_ce), .async_reset(qdpo_rst),
      .reset(qdpo_srst && (!SYNC_ENABLE || second_ce)), .d(dpo), .q(qdpo)
  );
endmodule
