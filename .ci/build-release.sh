#!/usr/bin/env bash
# Builds the last commit from nothing with `cargo install`, in the empty folder that the argument names.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(realpath "$1")

# A repository of that commit alone, since cargo cannot fetch from a shallow one.
git -C "$checkout" archive --prefix=source/ HEAD | tar --extract --directory "$scratch"
git -C "$scratch/source" init --quiet
git -C "$scratch/source" add --all --force
git -C "$scratch/source" -c user.name=ringfence -c user.email=ringfence@localhost commit --quiet --message Source

# In the checkout, where rustup picks the pinned toolchain.
(cd "$checkout" && cargo install --locked --git "file://$scratch/source" --root "$scratch/cargo" --target-dir "$scratch/target" ringfence)
