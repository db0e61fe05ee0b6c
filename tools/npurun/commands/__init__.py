# SPDX-License-Identifier: MIT
"""One module for each subcommand. Each has run(options, report), which fills in the report."""
