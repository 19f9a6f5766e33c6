#!/bin/sh
# Notes its call under the name that it was run by. Fails if the call begins with the text of the file `failing`.
set -eu
call="${0##*/} $*"
echo "$call" >>"$SETUP_ROOT/calls"
if [ -s "$SETUP_ROOT/failing" ]; then
    case $call in "$(cat "$SETUP_ROOT/failing")"*) exit 1 ;; esac
fi
case $call in
    "apt-get install"*docker.io*) : >"$SETUP_ROOT/has-docker" ;;
    "docker compose run"*outdated-packages) [ ! -e "$SETUP_ROOT/outdated" ] || cat "$SETUP_ROOT/outdated" ;;
    "docker compose up"*) rm -f "$SETUP_ROOT/outdated" ;;
    docker*) [ -e "$SETUP_ROOT/has-docker" ] ;;
    fallocate*) : >"$3" ;;
    swapon*) sed -i 's/SwapTotal: 0/SwapTotal: 2097148/' "$SETUP_ROOT/proc/meminfo" ;;
esac
