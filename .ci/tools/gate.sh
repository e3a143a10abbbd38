# shellcheck shell=bash
# The test tools that the runners are tried against. Debian's Maven plugins need no repository.

export GATE_TOOLS="$CI_TOOLS/gate"

gate_debian=(golang-go gotestsum junit4 libmaven-compiler-plugin-java libmaven-resources-plugin-java libsurefire-java maven python3)
if ! dpkg --status "${gate_debian[@]}" >/dev/null 2>&1; then
  apt-get update --quiet
  apt-get install --quiet --yes --no-install-recommends "${gate_debian[@]}"
fi
if [ ! -d "$GATE_TOOLS/pytest/pytest_rerunfailures-16.7.dist-info" ]; then
  python3 -m pip install --quiet --upgrade --target "$GATE_TOOLS/pytest" pytest==8.4.2 pytest-rerunfailures==16.7
fi
if [ ! -x "$GATE_TOOLS/node_modules/.bin/vitest" ]; then
  npm install --prefix "$GATE_TOOLS" --no-audit --no-fund --silent jest@29.7.0 jest-junit@16.0.0 vite@6.3.5 vitest@3.2.4
fi
