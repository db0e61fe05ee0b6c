# SPDX-License-Identifier: MIT
"""From a .tflite file to C that calls guest/nn: tflite reads, operators lowers, generate writes."""
