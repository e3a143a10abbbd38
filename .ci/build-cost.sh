#!/usr/bin/env bash
# Fails if a release build from nothing compiled Cranelift twice, or gave too large a program.
# The arguments are the build's `deps` folder and the program.
set -euo pipefail

max_bytes=50000000

# Cranelift lies below wasmtime, and a crate is built twice whenever one below it is.
copies=$(find "$1" -name 'libwasmtime-*.rlib' | wc -l)
if [ "$copies" -ne 1 ]; then
  echo "wasmtime was built $copies times, not once." >&2
  echo "Keep [profile.release.build-override] equal to [profile.release], and add to host/compiler/Cargo.toml" >&2
  echo "each feature that a crate below wasmtime has for only one of the program and the build script." >&2
  exit 1
fi

bytes=$(stat --format=%s "$2")
if [ "$bytes" -gt "$max_bytes" ]; then
  echo "The program has $bytes bytes, and may have $max_bytes." >&2
  exit 1
fi
echo "built Cranelift once; the program has $bytes bytes"
