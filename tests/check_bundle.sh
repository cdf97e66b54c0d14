#!/usr/bin/env bash
# Installs the Linux archive and uses it, as an unprivileged user of a minimal Debian 12 that has no
# Python, compiler or network. Run it as root in the development environment, after
# `python -m installer.bundle`. It needs debootstrap, ImageMagick, iproute2, PostgreSQL, Xvfb and
# xdotool. Its arguments go to pytest. Screenshots and the report are left in build/bundle-check.
set -euo pipefail
cd "$(dirname "$0")/.."
export SIGHTCAST_CLEAN_ROOT=${SIGHTCAST_CLEAN_ROOT:-$PWD/build/clean-root}
root=$SIGHTCAST_CLEAN_ROOT

if [ -z "${SIGHTCAST_CLEAN_HOME:-}" ]; then
  # What every desktop has. The XCB helper libraries are left out, so the bundle must bring them.
  desktop=fonts-dejavu-core,libdbus-1-3,libegl1,libfontconfig1,libgl1,libglib2.0-0
  if [ ! -e "$root/.complete" ]; then
    debootstrap --variant=minbase --include=$desktop bookworm "$root" >/dev/null
    chroot "$root" useradd --uid 4321 --user-group clinician
    touch "$root/.complete"
  fi
  work=$(mktemp -d /tmp/sightcast-bundle.XXXXXX)
  trap 'rm -rf "$work"' EXIT
  chmod 755 "$work"
  # The mounts, the loopback network and every process end with these namespaces.
  SIGHTCAST_CLEAN_HOME="$work/Zoë O'Brien" \
    unshare --mount --net --pid --fork --kill-child --mount-proc bash tests/check_bundle.sh "$@"
  exit
fi

work=${SIGHTCAST_CLEAN_HOME%/*}
ip link set lo up
mount --bind -o ro "$root" "$root"
mount -t proc proc "$root/proc"
mount -t tmpfs tmpfs "$root/tmp"
mount -t tmpfs -o mode=755 tmpfs "$root/dev"
cp -a /dev/{null,zero,random,urandom} "$root/dev"
mkdir "$root$work"
mount --bind "$work" "$root$work"
install -d -o 4321 -g 4321 "$SIGHTCAST_CLEAN_HOME"
python -m pytest -n 0 tests/bundle/check_{commands,linux}.py "$@"
