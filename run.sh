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

# An installation has no Makefile, and nothing to set up.
if [ -f "$top/Makefile" ] && ! needs_nothing_built "$@" && ! "$top/scripts/set-up.sh"; then
    # The front end must still write the --json report.
    export NPU_SET_UP_FAILED=1
fi

python=${NPU_PYTHON:-$(cat "$top/build/python" 2>/dev/null || true)}
have "$python" || python=$(find_python)
if ! have "$python"; then
    needs_nothing_built "$@" || die "there is no $python; install Python 3, or set NPU_PYTHON"
    [ "${1:-}" != --version ] || exec echo "npu-run $(<"$top/VERSION")"
    exec cat "$top/tools/npurun/usage.txt"
fi
exec "$python" -I "$top/tools/npu_run.py" "$@"
