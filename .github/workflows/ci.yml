# SPDX-License-Identifier: MIT
name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: bash .ci/run
      - run: make dist
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: build/dist
