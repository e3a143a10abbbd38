#!/usr/bin/env bash
# Times the way from `plugin new` to a first finding, and from an edit to the next.
# Usage: bench/plugin.sh RINGFENCE [rust|js|python]
set -euo pipefail

ringfence=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export RINGFENCE_HOME="$scratch/home" CARGO_TARGET_DIR="$scratch/target"
unset RUSTC_WRAPPER

timed() {
  local TIMEFORMAT="$1: %1R s, on %1U s of processor time"
  shift
  time "$ringfence" plugin "$@" >"$scratch/log" 2>&1 || { cat "$scratch/log" >&2 && exit 1; }
}

timed "new" new no-todo --lang "${2:-rust}"
cd no-todo
timed "first build" build
timed "first test" test --component no-todo.wasm
grep "error todo" "$scratch/log" | sed -n 1p
wc -c no-todo.wasm
grep -l "marks unfinished" -r . --include=lib.rs --include='plugin.*' | xargs sed -i 's/Finds unfinished/Finds any unfinished/'
timed "test after an edit" test
