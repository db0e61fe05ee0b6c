/* SPDX-License-Identifier: MIT
 *
 * One of the board's two asynchronous SRAMs.
 */
#ifndef SRAM_H
#define SRAM_H

#include <cstdint>
#include <vector>

struct SramPins {
    uint32_t addr, be_n, ce_n, oe_n, we_n, data;
};

class Sram
{
  public:
    static const uint32_t WORDS = 1 << 20;
    enum Activity {
        IDLE,
        READ,
        WRITE
    };

    std::vector<uint32_t> words = std::vector<uint32_t>(WORDS);
    uint32_t output = 0;

    Activity step(const SramPins &pins, bool in_reset)
    {
        /* A controller's pins are all low until its reset has acted, which would be a write. */
        writable = !in_reset && (writable || pins.ce_n || pins.we_n);
        if (pins.ce_n || (pins.we_n ? pins.oe_n : !writable))
            return IDLE;

        uint32_t &word = words[pins.addr], lanes = lane_mask(~pins.be_n);

        if (!pins.we_n) {
            word = (word & ~lanes) | (pins.data & lanes);
            return WRITE;
        }
        output = (output & ~lanes) | (word & lanes);
        return READ;
    }

    static uint32_t lane_mask(uint32_t select)
    {
        return (select & 1 ? 0xff : 0) | (select & 2 ? 0xff00 : 0) | (select & 4 ? 0xff0000 : 0) |
               (select & 8 ? 0xff000000 : 0);
    }

  private:
    bool writable = false;
};

#endif
