// SPDX-License-Identifier: MIT
// The sending half of a serial port, at 115,200 baud from 10 MHz unless +cycles_per_bit=N is given.
// A byte that comes while it is busy is dropped.
module serial_port (
    input  wire       clk,
    input  wire       reset,
    input  wire       send,
    input  wire [7:0] data,
    output wire       ready,
    output wire       txd
);
  int cycles_per_bit, cycles_left;
  initial if (!$value$plusargs("cycles_per_bit=%d", cycles_per_bit)) cycles_per_bit = 87;

  logic [10:0] frame;  // start bit, data, stop bit, and a 1 that marks the end
  assign ready = frame[10:1] == 0;
  assign txd = reset || ready || frame[0];

  always_ff @(posedge clk)
    if (reset) frame <= 0;
    else if (ready) begin
      if (send) frame <= {2'b11, data, 1'b0};
      cycles_left <= cycles_per_bit - 1;
    end else if (cycles_left == 0) begin
      frame <= frame >> 1;
      cycles_left <= cycles_per_bit - 1;
    end else cycles_left <= cycles_left - 1;
endmodule
