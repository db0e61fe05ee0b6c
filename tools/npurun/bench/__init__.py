# SPDX-License-Identifier: MIT
"""The benchmark's sections. Each has measure(), which prints and returns its table."""
