#!/bin/sh
# Rebuilds and restarts the server if its branch has moved since the last good deployment. Silent otherwise.
set -eu
cd "$(dirname "$0")/.."

# A build can outlast the hour.
exec 9>.git/update.lock
flock --nonblock 9 || exit 0

# The ref marks what is running. It lags behind HEAD after a failure, so that the next run tries again.
git rev-parse --quiet --verify refs/deployed >/dev/null || git update-ref refs/deployed HEAD
GIT_TERMINAL_PROMPT=0 git fetch --quiet
if git merge-base --is-ancestor '@{upstream}' refs/deployed; then exit 0; fi

echo "$(date): updating to $(git rev-parse --short '@{upstream}')"
trap '[ $? = 0 ] || echo "The update failed; the next run tries again." >&2' EXIT
git merge --quiet --ff-only '@{upstream}'
docker compose build --pull
# Caddy too, which would not notice a new Caddyfile.
docker compose up --detach --force-recreate --wait
git update-ref refs/deployed HEAD
echo "Updated."
docker image prune --force --filter label=com.docker.compose.project=browser-mcp || true
