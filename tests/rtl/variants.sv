// SPDX-License-Identifier: MIT
// Variants of tools/rtl/example/npu_top.sv, to be chosen with --rtl-top.

`define VARIANT(name, setting) \
  module name ( \
      input wire clk_i, rst_i, wb_we_i, wb_stb_i, wb_cyc_i, \
      input wire [31:0] wb_adr_i, wb_dat_i, \
      input wire [3:0] wb_sel_i, \
      output wire [31:0] wb_dat_o, \
      output wire wb_ack_o, wb_err_o, wb_rty_o \
  ); \
    npu_top #(setting) npu (.*); \
    assign {wb_err_o, wb_rty_o} = 0; \
  endmodule

`VARIANT(unsigned_multiply, .UNSIGNED_MULTIPLY(1))
`VARIANT(swapped_lanes, .SWAP_LANES(1))
`VARIANT(acc_ignored, .IGNORE_ACC(1))
`VARIANT(busy_early, .BUSY_FALLS_EARLY(1))
`VARIANT(missing_ack, .NO_ACK_FOR_M_ROWS(1))
`VARIANT(slower, .START_DELAY(9))
