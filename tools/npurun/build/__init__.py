# SPDX-License-Identifier: MIT
"""Building guest programs with the cross toolchain, and the cache of built files."""
