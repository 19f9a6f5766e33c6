#!/bin/sh
# Rebuilds and restarts the server if its branch has moved since the last good deployment, or if a browser or another
# package in its image has an update. Silent otherwise.
set -eu
cd "$(dirname "$0")/.."

# A build can outlast the hour.
exec 9>.git/update.lock
flock --nonblock 9 || exit 0
trap '[ $? = 0 ] || echo "$(date): The update failed; the next run tries again." >&2' EXIT

# The ref marks what is running. It lags behind HEAD after a failure, so that the next run tries again.
git rev-parse --quiet --verify refs/deployed >/dev/null || git update-ref refs/deployed HEAD
# Browsers need their updates even while the repository can't be reached.
fetch_status=0
GIT_TERMINAL_PROMPT=0 git fetch --quiet || fetch_status=1

if git merge-base --is-ancestor '@{upstream}' refs/deployed; then
    outdated=$(docker compose run --rm --no-deps -T browser-mcp outdated-packages)
    [ -n "$outdated" ] || exit "$fetch_status"
    echo "$(date): updating $(printf %s "$outdated" | tr '\n' ' ')"
else
    echo "$(date): updating to $(git rev-parse --short '@{upstream}')"
    git merge --quiet --ff-only '@{upstream}'
fi

# Unlike --no-cache, the argument leaves the compiled server in the cache.
docker compose build --pull --build-arg "PACKAGES_AS_OF=$(date +%s.%N)"
# Caddy too, which would not notice a new Caddyfile.
docker compose up --detach --force-recreate --wait
git update-ref refs/deployed HEAD
echo "Updated."
docker image prune --force --filter label=com.docker.compose.project=browser-mcp || true
exit "$fetch_status"
