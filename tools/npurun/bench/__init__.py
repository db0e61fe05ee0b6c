# SPDX-License-Identifier: MIT
"""The benchmark's sections. Each has measure(options), which prints and returns its table."""
