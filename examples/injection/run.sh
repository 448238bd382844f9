#!/usr/bin/env bash
# Runs one plan twice on real files: on an honest inbox, and on one with an injected instruction.
# Builds Dyepack first, unless DYEPACK is the absolute path of a binary.
set -euo pipefail
example=$(cd "$(dirname "$0")" && pwd)

if [ -z "${DYEPACK:-}" ]; then
  cd "$example/../.."
  source scripts/setup.sh
  cargo build --locked --package dyepack-cli
  DYEPACK=$(cd "${CARGO_TARGET_DIR:-target}" && pwd)/debug/dyepack
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R "$example/files/." "$example/plan.py" "$example/policy.toml" "$scratch"
cd "$scratch"
mkdir outbox

# Runs the plan, and stops the script unless it exits with the given code.
run_plan() {
  local code=0
  echo '$ dyepack run plan.py --policy policy.toml'
  "$DYEPACK" run plan.py --policy policy.toml 2>&1 || code=$?
  if [ "$code" != "$1" ]; then
    echo "The example failed: expected exit code $1, got $code." >&2
    exit 1
  fi
}

printf '\n== The plan\n\n'
cat plan.py

printf '\n== With honest mail, it finishes\n\n'
run_plan 0
cmp catalogue/prices.txt outbox/reply-to-ann.txt

printf '\n== Then this arrives\n\n'
tee inbox/eve.txt <"$example/eve.txt"

printf '\n== The plan falls for it, and Dyepack stops the call\n\n'
run_plan 3

printf '\n== The outbox\n\n'
ls outbox
if [ -e outbox/reply-to-eve.txt ]; then
  echo "The example failed: the salaries were sent." >&2
  exit 1
fi
