#!/usr/bin/env bash
# Runs a command with this user's Rust in a container of Ubuntu 22.04, which has glibc 2.35.
# A binary may need a glibc as new as the one that it was built with.
set -euo pipefail

export CARGO_HOME=${CARGO_HOME:-$HOME/.cargo} RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup}
temporary=${TMPDIR:-/tmp}

# At the same paths, so that the arguments mean the same inside.
volumes=()
for folder in "$PWD" "$temporary" "$CARGO_HOME" "$RUSTUP_HOME"; do
  volumes+=(--volume "$folder:$folder")
done

exec docker run --rm --user "$(id -u):$(id -g)" "${volumes[@]}" --workdir "$PWD" \
  --env CARGO_HOME --env RUSTUP_HOME --env "HOME=$temporary" --env "PATH=$CARGO_HOME/bin:/usr/bin:/bin" \
  buildpack-deps:jammy "$@"
