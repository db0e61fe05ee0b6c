// SPDX-License-Identifier: MIT
// The optional registers of memory IP: COUNT of them in a row. A reset acts on the last one only.
module npu_run_registers #(
    parameter int WIDTH = 32, COUNT = 1,
    parameter logic [WIDTH-1:0] RESET_VALUE = 0
) (
    input wire clk, enable, enable_last, reset, async_reset,
    input wire [WIDTH-1:0] d,
    output wire [WIDTH-1:0] q
);
  if (COUNT == 0) assign q = d;
  else begin : registered
    logic [COUNT-1:0][WIDTH-1:0] stages = {COUNT{RESET_VALUE}};
    logic [WIDTH-1:0] last = RESET_VALUE;

    always @(posedge clk) if (enable) stages <= stages << WIDTH | d;

    always @(posedge clk or posedge async_reset)
      if (async_reset || reset) last <= RESET_VALUE;
      else if (enable_last) last <= COUNT == 1 ? d : stages[COUNT > 1 ? COUNT - 2 : 0];

    assign q = last;
  end
endmodule
