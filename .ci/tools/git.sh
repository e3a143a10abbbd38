# shellcheck shell=bash
# The filters that real repositories have.

if ! command -v git-lfs >/dev/null || ! command -v git-crypt >/dev/null; then
  apt-get update --quiet
  apt-get install --quiet --yes --no-install-recommends git-lfs git-crypt
fi
