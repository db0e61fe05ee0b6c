#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Sets up on first use, then hands over to the front end. Try ./run.sh --help.

top=$(dirname "$(readlink -f "$0")")
# shellcheck source=scripts/common.sh
. "$top/scripts/common.sh"

needs_nothing_built() {
    [ "${1:-}" != qemu ] || return 1
    for argument in "$@"; do
        case $argument in -h | --help | --version) return 0 ;; esac
    done
    return 1
}

if ! needs_nothing_built "$@" && ! "$top/scripts/set-up.sh"; then
    # The front end still owes the caller a --json report.
    export NPU_SET_UP_FAILED=1
fi

if [ -s "$top/build/python" ]; then
    python=$(<"$top/build/python")
else
    python=$(find_python)
fi
if ! have "$python"; then
    [ -z "${NPU_SET_UP_FAILED:-}" ] || exit 125
    [ "${1:-}" != --version ] || exec echo "npu-run $(<"$top/VERSION")"
    exec cat "$top/tools/npurun/usage.txt"
fi
exec "$python" -I "$top/tools/npu_run.py" "$@"
