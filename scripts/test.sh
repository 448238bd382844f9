#!/usr/bin/env bash
# Sets up Rust if need be, and runs every test. Arguments go to `cargo test`.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh
command -v python3 >/dev/null || setup_fail "the tests compare plans with CPython, and there is no 'python3'."
cargo test --locked --workspace --no-fail-fast "$@"
