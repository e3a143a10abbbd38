# shellcheck shell=bash
# The test tools of Ruby, PHP, CMake and Gradle.

runner_debian=(cmake gradle make phpunit ruby ruby-minitest ruby-rspec)
if ! dpkg --status "${runner_debian[@]}" >/dev/null 2>&1; then
  apt-get update --quiet
  apt-get install --quiet --yes --no-install-recommends "${runner_debian[@]}"
fi
