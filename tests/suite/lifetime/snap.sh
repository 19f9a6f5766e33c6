#!/bin/sh
# Stands in for snapd's launcher, with the same faults for whoever starts it. It lies in HOME/bin, and is run through a
# link in HOME/snap/bin that is named after the snap. HOME/snap/NAME/browser is a link to the real program.
set -eu
name=${0##*/}
home=${0%/snap/bin/*}

# snapd asks the user's systemd for a cgroup.
if [ "${DBUS_SESSION_BUS_ADDRESS:-}" = disabled: ]; then
    echo "/user.slice/session-1.scope is not a snap cgroup for tag snap.$name.$name" >&2
    exit 1
fi

mkdir -p "$home/snap/$name/1" "$home/snap/$name/common"
set -- env HOME="$home/snap/$name/1" TMPDIR=/tmp PATH=/usr/sbin:/usr/bin:/sbin:/bin \
    "$(readlink "$home/snap/$name/browser")" "$@"
# Of the home folder, it sees its own part of snap/, and the rest but for the hidden entries.
for entry in "$home"/* "$home/snap/$name"; do
    [ "$entry" = "$home/snap" ] || set -- --bind "$entry" "$entry" "$@"
done
exec bwrap --dev-bind / / --tmpfs /tmp --tmpfs "$home" --chdir / "$@"
