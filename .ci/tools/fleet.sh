# shellcheck shell=bash
# What the example workflow uses of a GitHub runner.

if ! command -v jq >/dev/null; then
  apt-get update --quiet
  apt-get install --quiet --yes --no-install-recommends jq
fi
