// SPDX-License-Identifier: MIT
// One output of a PLL, at MHZ / DIVISOR. With no lead, it rises together with clk_50M.
module npu_run_clock #(
    parameter longint MHZ = 10, DIVISOR = 1, LEAD_PS = 0
) (
    output wire clk
);
  import "DPI-C" function void board_has_clock(input real mhz);

  initial board_has_clock(real'(MHZ) / DIVISOR);

  wire [63:0] half_periods = (npu_run_board.picoseconds + 10000 + LEAD_PS) * MHZ
                             / (500000 * DIVISOR);
  assign clk = !half_periods[0];
endmodule

// A PLL's `locked`. The clocks run all the time, so that a synchronous reset acts before it rises.
module npu_run_lock (
    input  wire clk,
    input  wire reset,
    output wire locked
);
  logic [5:0] age = 0;
  always @(posedge clk or posedge reset) age <= reset ? 0 : locked ? age : age + 1;

  assign locked = age == 63;
endmodule
