# shellcheck shell=bash
# The library that makes a process's clock jump.

if ! dpkg --status libfaketime >/dev/null 2>&1; then
  apt-get update --quiet
  apt-get install --quiet --yes --no-install-recommends libfaketime
fi
LIBFAKETIME=$(dpkg --listfiles libfaketime | grep '/libfaketimeMT\.so\.1$')
export LIBFAKETIME
