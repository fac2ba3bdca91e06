#!/bin/bash
# Gives pi one command in RPC mode, and closes its input once it has settled. In print mode it
# gives up at a second overflow of its context.
set -o pipefail
peers=${0%/*}
settled=$HOME/.pi/settled
[[ -p $settled ]] || mkfifo "$settled"
exec 3<>"$settled"

{ cat && read -r -u 3; } |
    "$peers/node/bin/node" "$peers/node_modules/.bin/pi" --mode rpc "$@" 3>&- |
    { grep -m 1 -e '"type":"agent_settled"' -e '"success":false'; echo >&3; cat; }
