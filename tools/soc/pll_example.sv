// SPDX-License-Identifier: MIT
// The template's PLL, for a project without its .xci. Every output is the input clock.
module pll_example (
    input  wire clk_in1,
    input  wire reset,
    output wire clk_out1, clk_out2, clk_out3, clk_out4, clk_out5, clk_out6, clk_out7,
    output wire locked
);
  logic [3:0] age = 0;
  always @(posedge clk_in1) age <= reset ? 0 : locked ? age : age + 1;

  assign locked = age == 15;
  assign {clk_out1, clk_out2, clk_out3, clk_out4, clk_out5, clk_out6, clk_out7} = {7{clk_in1}};
endmodule
