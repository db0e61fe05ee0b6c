/* SPDX-License-Identifier: MIT
 *
 * How each instruction is made from the 19.
 */
#ifndef REPLACE_H
#define REPLACE_H

#include "stub.h"

/* Writes the stub for its site. It stays empty if the instruction is to be left as it is. A stub of
 * one instruction is no stub: that instruction takes the place of the site's. */
void replace(Stub *stub);

#endif
