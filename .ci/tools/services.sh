# shellcheck shell=bash
# The servers that `[services]` starts.

service_tools="$CI_TOOLS/services"

if [ ! -x "$service_tools/bin/initdb" ]; then
  micromamba create --quiet --yes --prefix "$service_tools" --channel conda-forge postgresql redis-server mysql-server mysql-client
fi
export SERVICE_TOOLS="$service_tools"
