# shellcheck shell=bash
# Sourced from the repository's root. Puts a Rust that can build Dyepack on the PATH, and needs no root.

setup_fail() {
  echo "error: $*" >&2
  exit 1
}

# Whether the cargo on the PATH is at least version $1.
setup_has_rust() {
  local found
  found=$(cargo --version 2>/dev/null | cut -d' ' -f2) || return 1
  [ -n "$found" ] && [ "$(printf '%s\n' "$1" "$found" | sort -t. -k1,1n -k2,2n | head -n 1)" = "$1" ]
}

setup_rust() {
  local needed installer=https://sh.rustup.rs
  needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)

  command -v "${CC:-cc}" >/dev/null || setup_fail "Dyepack needs a C compiler, and there is no '${CC:-cc}'.
  Debian, Ubuntu: sudo apt-get install build-essential
  Fedora:         sudo dnf install gcc
  macOS:          xcode-select --install"

  setup_has_rust "$needed" && return
  export PATH="${CARGO_HOME:-$HOME/.cargo}/bin:$PATH"
  hash -r
  setup_has_rust "$needed" && return

  echo "Installing Rust $needed for this user, with rustup. Your shell's profile is left alone." >&2
  if ! command -v rustup >/dev/null; then
    if command -v curl >/dev/null; then
      curl --proto '=https' --tlsv1.2 -sSf "$installer"
    else
      wget --https-only -qO- "$installer"
    fi | RUSTUP_INIT_SKIP_PATH_CHECK=yes sh -s -- -y --no-modify-path --profile minimal --default-toolchain "$needed" ||
      setup_fail "cannot install rustup, which takes curl or wget and a network. Install Rust $needed or later."
  fi
  rustup toolchain install "$needed" --profile minimal --no-self-update || setup_fail "cannot install Rust $needed."
  export RUSTUP_TOOLCHAIN=$needed
  hash -r
  setup_has_rust "$needed" || setup_fail "the cargo on the PATH is not Rust $needed or later."
}

setup_rust
