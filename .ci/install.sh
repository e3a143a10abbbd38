#!/usr/bin/env bash
# Installs the last commit in each way that the docs give, outside the checkout, and tries each copy.
# The packages are left in the folder that the argument names.
# BUILD_WITH may name a program to run the build through, such as .ci/with-old-glibc.sh.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
packages=$(realpath -m "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# With nothing on the PATH but the system, so with no Rust.
try() (
  home=$(mktemp -d -p "$scratch")
  cd "$home"
  clean() { env -i HOME="$home" PATH=/usr/bin:/bin "$@"; }
  clean "$1" demo --format json 2>/dev/null | grep '"state":"ready"' >/dev/null
  git init --quiet project
  cd project
  printf 'no ending' >notes.txt
  clean "$1" check >/dev/null && exit 1
  clean "$1" check --fix >/dev/null
  echo "works: $1"
)

# A repository of that commit alone, since cargo cannot fetch from a shallow one.
git -C "$checkout" archive --prefix=source/ HEAD | tar --extract --directory "$scratch"
git -C "$scratch/source" init --quiet
git -C "$scratch/source" add --all --force
git -C "$scratch/source" -c user.name=ringfence -c user.email=ringfence@localhost commit --quiet --message Source

# In the checkout, where rustup picks the pinned toolchain.
(cd "$checkout" && "${BUILD_WITH:-env}" cargo install --locked --git "file://$scratch/source" --root "$scratch/cargo" --target-dir "$scratch/target" ringfence)
try "$scratch/cargo/bin/ringfence"
"$checkout/.ci/build-cost.sh" "$scratch/target/release/deps" "$scratch/cargo/bin/ringfence"

"$checkout/scripts/package.py" "$scratch/cargo/bin/ringfence" "$packages"
tar --extract --file "$packages"/ringfence-*.tar.gz --directory "$scratch"
try "$scratch"/ringfence-*/ringfence

PIPX_HOME="$scratch/pipx" PIPX_BIN_DIR="$scratch/bin" pipx install --quiet "$packages"/ringfence-*.whl
try "$scratch/bin/ringfence"
