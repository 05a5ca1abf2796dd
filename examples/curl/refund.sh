#!/bin/sh
# Asks for a refund, waits for a person, and prints how the call ended. Needs curl and jq.
set -eu

# The key goes in on standard input, because other users can see a command line.
api() {
  path=$1
  shift
  printf 'Authorization: Bearer %s' "$HOLDPOINT_KEY" | curl -sS -H @- "$@" "${HOLDPOINT_URL:-http://127.0.0.1:8080}$path"
}
field() { printf '%s' "$call" | jq -r "$1"; }

call=$(api /v1/calls -H 'Content-Type: application/json' \
  -d '{"server": "store", "tool": "store__refund", "arguments": {"order": "A-17", "amount": 250}}')
field '.approval_url // empty | "Approve at \(.)"'

while [ "$(field .status)" = pending ] || [ "$(field .status)" = running ]; do
  call=$(api "/v1/calls/$(field .id)?wait=30s")
done
field '"\(.status): \(.result.content[0].text // .note // .message // .detail)"'
[ "$(field .status)" = succeeded ]
