// SPDX-License-Identifier: MIT
// The board's flash, for a CPU that starts there. The image is in RAM already, so each eight bytes
// hold the whole boot loader.
module npu_run_flash (
    input wire [22:0] flash_a,
    input wire flash_ce_n, flash_oe_n, flash_byte_n,
    inout wire [15:0] flash_d
);
  localparam logic [63:0] LOADER = {32'h00028067,   // jalr zero, 0(t0)
                                    32'h800002b7};  // lui  t0, 0x80000

  wire [15:0] data = flash_byte_n ? LOADER[16*flash_a[2:1]+:16] : 16'(LOADER[8*flash_a[2:0]+:8]);
  assign flash_d = flash_ce_n || flash_oe_n ? 'z : data;
endmodule
