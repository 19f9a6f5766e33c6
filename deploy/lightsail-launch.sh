#!/bin/sh
# Sets up browser-mcp at the first boot of Ubuntu 24.04. Fill in the settings, and paste the whole file as Lightsail's
# launch script or EC2's user data. It can be run again. docs/deploy.md has the rest.
set -eu

# Write each value between its single quotes, or give it as a variable.
REPO_URL=${REPO_URL:-''}                       # The repository to clone
DOMAIN=${DOMAIN:-''}                           # A name that points here, for HTTPS. Without it, only 127.0.0.1:3000
STATIC_TOKENS=${STATIC_TOKENS:-''}             # token:user,token:user
ISSUE_TOKENS=${ISSUE_TOKENS:-'false'}          # Serve /tokens
ADMIN_TOKEN=${ADMIN_TOKEN:-''}                 # Guards /tokens
KAKAO_CLIENT_ID=${KAKAO_CLIENT_ID:-''}         # A Kakao app's REST API key, for login. It needs DOMAIN
KAKAO_CLIENT_SECRET=${KAKAO_CLIENT_SECRET:-''}
ALLOWED_USERS=${ALLOWED_USERS:-''}             # Who may log in: Kakao ids and e-mail addresses
OAUTH_CLIENTS=${OAUTH_CLIENTS:-''}             # id:secret:redirect, for a gateway such as PlayMCP
AUTO_UPDATE=${AUTO_UPDATE:-'true'}             # Follow the branch, hourly

# Tests put every path below a folder of their own.
root=${SETUP_ROOT:-}
checkout=$root/opt/browser-mcp
log=$root/var/log/browser-mcp-setup.log
token_pattern='[!-+.-~-]{16,1024}'
fixed_token_pattern="$token_pattern:[A-Za-z0-9_@-][A-Za-z0-9._@-]{0,63}"

# To the log and to whoever started the script. Never given a setting that may hold a secret.
say() {
    printf '%s\n' "$*"
    printf 'browser-mcp: %s\n' "$*" >&3
}

refuse() {
    say "$*"
    exit 2
}

matches() {
    printf '%s\n' "$1" | LC_ALL=C grep -Eqx "$2"
}

# is_on NAME VALUE
is_on() {
    case $(printf %s "$2" | tr '[:upper:]' '[:lower:]') in
        true | 1 | yes) return 0 ;;
        false | 0 | no) return 1 ;;
        *) refuse "$1 must be true or false." ;;
    esac
}

check_settings() {
    for_login=$KAKAO_CLIENT_SECRET$ALLOWED_USERS$OAUTH_CLIENTS
    case $(printf '%s.' "$DOMAIN$STATIC_TOKENS$ADMIN_TOKEN$KAKAO_CLIENT_ID$for_login") in
        *[\'\\]* | *[[:cntrl:]]*) refuse "A setting holds a single quote, a backslash or a line break, which .env can't." ;;
    esac
    matches "$DOMAIN" '([A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*)?' ||
        refuse "DOMAIN must be a bare name, such as browser.example.com."
    matches "$STATIC_TOKENS" "( *$fixed_token_pattern *(,|\$))*" ||
        refuse "STATIC_TOKENS must read token:user,token:user, with tokens of 16 characters or more."
    matches "$ADMIN_TOKEN" '([!-~]{16,1024}|none)?' || refuse "ADMIN_TOKEN must have 16 characters or more, and no space."
    issue_tokens=false
    if is_on ISSUE_TOKENS "$ISSUE_TOKENS"; then
        issue_tokens=true
        [ -n "$ADMIN_TOKEN" ] || refuse "ISSUE_TOKENS needs ADMIN_TOKEN, or anybody could issue tokens."
    fi
    [ -z "$KAKAO_CLIENT_ID" ] || [ -n "$DOMAIN" ] || refuse "KAKAO_CLIENT_ID needs DOMAIN, which Kakao sends people back to."
    [ -n "$KAKAO_CLIENT_ID" ] || [ -z "$for_login" ] ||
        refuse "KAKAO_CLIENT_SECRET, ALLOWED_USERS and OAUTH_CLIENTS need KAKAO_CLIENT_ID."
    [ -n "$STATIC_TOKENS$KAKAO_CLIENT_ID" ] || "$issue_tokens" ||
        refuse "Nobody could authenticate. Set STATIC_TOKENS, KAKAO_CLIENT_ID, or ISSUE_TOKENS=true with ADMIN_TOKEN."
}

install_docker() {
    packages="git cron"
    docker compose version >/dev/null 2>&1 || packages="$packages docker.io docker-compose-v2 docker-buildx"
    # At first boot, the system's own updates may hold apt's locks for minutes. The update has no option to wait.
    tries=1
    until apt-get update -q; do
        [ "$tries" -lt 30 ] || exit 1
        tries=$((tries + 1))
        sleep 10
    done
    # shellcheck disable=SC2086 # a list of names
    DEBIAN_FRONTEND=noninteractive apt-get install -q -y -o DPkg::Lock::Timeout=600 $packages
    systemctl enable --now docker
}

# The build, and then a few browsers, need more than 2 GB.
add_swap() {
    awk '/^MemTotal:/ { small = $2 < 3000000 } /^SwapTotal:/ { none = $2 == 0 } END { exit !(small && none) }' \
        "$root/proc/meminfo" || return 0
    say "Adding 2 GB of swap."
    fallocate -l 2G "$root/swapfile"
    chmod 600 "$root/swapfile"
    mkswap "$root/swapfile"
    swapon "$root/swapfile"
    grep -q '^/swapfile[[:space:]]' "$root/etc/fstab" || echo '/swapfile none swap sw 0 0' >>"$root/etc/fstab"
}

setting() {
    [ -z "$2" ] || printf "%s='%s'\n" "$1" "$2"
}

write_env() (
    umask 077
    {
        echo "# See .env.example. After a change: docker compose up --detach"
        setting BROWSER_MCP_TOKENS "$STATIC_TOKENS"
        setting BROWSER_MCP_ISSUE_TOKENS "$issue_tokens"
        setting BROWSER_MCP_ADMIN_TOKEN "$ADMIN_TOKEN"
        setting BROWSER_MCP_KAKAO_CLIENT_ID "$KAKAO_CLIENT_ID"
        setting BROWSER_MCP_KAKAO_CLIENT_SECRET "$KAKAO_CLIENT_SECRET"
        setting BROWSER_MCP_ALLOWED_USERS "$ALLOWED_USERS"
        setting BROWSER_MCP_OAUTH_CLIENTS "$OAUTH_CLIENTS"
        setting BROWSER_MCP_PUBLIC_URL "${DOMAIN:+https://$DOMAIN}"
        setting DOMAIN "$DOMAIN"
        setting COMPOSE_PROFILES "${DOMAIN:+https}"
        setting APPARMOR_PROFILE browser-mcp
    } >.env.new
    mv .env.new .env
)

if ! (umask 077 && : >>"$log"); then
    echo "browser-mcp: run this as root." >&2
    exit 2
fi
exec 3>&2 >>"$log" 2>&1
trap '[ $? = 0 ] || say "The setup failed. See $log"' EXIT
date

[ -n "$REPO_URL" ] || [ -d "$checkout/.git" ] || refuse "Set REPO_URL to the repository to clone."
[ -e "$checkout/.env" ] || check_settings
auto_update=false
if is_on AUTO_UPDATE "$AUTO_UPDATE"; then auto_update=true; fi

install_docker
add_swap
[ -d "$checkout/.git" ] || GIT_TERMINAL_PROMPT=0 git clone --quiet -- "$REPO_URL" "$checkout"
# Its remote's address may hold a token.
chmod 700 "$checkout"
cd "$checkout"
if [ -e .env ]; then say "Keeping the existing .env."; else write_env; fi
install -m 644 deploy/apparmor "$root/etc/apparmor.d/browser-mcp"
apparmor_parser --replace "$root/etc/apparmor.d/browser-mcp"

schedule=$root/etc/cron.d/browser-mcp-update
"$auto_update" || rm -f "$schedule"
say "Building, which takes some minutes."
# From here on .env alone counts, as it will for every update.
unset DOMAIN
if ! docker compose up --detach --build --wait; then
    docker compose logs --tail 20 browser-mcp
    exit 1
fi
git update-ref refs/deployed HEAD
if "$auto_update"; then
    echo "17 * * * * root $checkout/deploy/update.sh >>$root/var/log/browser-mcp-update.log 2>&1" >"$schedule"
    chmod 644 "$schedule"
fi
say "The server is running."
