#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Usage: try-bare.sh RELEASE...
# Bootstraps each Debian release twice: once for the .deb, and once for the README's two commands
# on the committed tree. It needs root, and about 5 GB under $TMPDIR or /var/tmp.

# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

[ "$(id -u)" -eq 0 ] || die "debootstrap and chroot need root"
mirror=$(debian_mirror) || die "this needs a Debian machine, whose mirror it uses"
scratch=$(mktemp -d -p "${TMPDIR:-/var/tmp}")
trap 'rm -rf --one-file-system "$scratch"' EXIT
debs=(build/dist/npu-run_"$(<VERSION)"_*.deb)
cp "${debs[0]}" "$scratch/npu-run.deb"
git archive --prefix=checkout/ HEAD >"$scratch/checkout.tar"

# inside ROOT SCRIPT. The mounts live in a namespace of their own, and vanish with it.
inside() {
    # shellcheck disable=SC2016 # the inner shell expands these
    unshare --mount bash -ec 'mount -t proc proc "$1/proc"; mount --rbind /dev "$1/dev"
        exec env -i HOME=/root PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 \
            ${http_proxy:+http_proxy="$http_proxy"} chroot "$1" bash -ec "$2"' - "$@"
}

for release in "$@"; do
    root=$scratch/$release
    say "$release: bootstrapping"
    quietly "$scratch/log" debootstrap --variant=minbase "$release" "$root" "$mirror"
    cp /etc/hosts /etc/resolv.conf "$root/etc"
    cp -a "$root" "$root-deb"

    say "$release: the .deb, as a user who is not root"
    cp "$scratch/npu-run.deb" "$root-deb"
    quietly "$scratch/log" inside "$root-deb" 'apt-get update
        DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /npu-run.deb'
    inside "$root-deb" 'useradd -m student
        su - student -c "npu-run suite --boot opensbi | tail -n 1 &&
            npu-run suite --driver /usr/lib/npu-run/guest/examples/v1.c | tail -n 1 &&
            npu-run init project && make -s -C project run image"'

    say "$release: ./run.sh and make test"
    tar -C "$root" -xf "$scratch/checkout.tar"
    quietly "$scratch/log" inside "$root" 'cd /checkout; ./run.sh'
    tail -n 8 "$scratch/log"
    quietly "$scratch/log" inside "$root" 'cd /checkout; make test test-long'
    tail -n 1 "$scratch/log"
    rm -rf --one-file-system "$root" "$root-deb"
done
say "all passed"
