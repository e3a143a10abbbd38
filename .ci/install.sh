#!/usr/bin/env bash
# Installs the last commit in each way that the docs give, outside the checkout, and tries each copy.
# The packages are left in the folder that the first argument names.
# A second one names a folder in which build-release.sh has run already, and which is used up.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
packages=$(realpath -m "$1")
built=${2:-$(mktemp -d)}
trap 'rm -rf "$built"' EXIT

"$checkout/scripts/test_package.py" --quiet

[ -n "${2:-}" ] || "$checkout/.ci/build-release.sh" "$built"
"$checkout/.ci/try-binary.sh" "$built/cargo/bin/ringfence"
"$checkout/.ci/build-cost.sh" "$built/target/release/deps" "$built/cargo/bin/ringfence"

"$checkout/scripts/package.py" "$built/cargo/bin/ringfence" "$packages"
"$checkout/.ci/try-packages.sh" "$packages"
