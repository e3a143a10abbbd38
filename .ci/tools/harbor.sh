# shellcheck shell=bash
# Terminal-Bench's harness, and bubblewrap in the place of its Docker.

harbor_tools="$CI_TOOLS/harbor"

if ! command -v bwrap >/dev/null; then
  apt-get update --quiet
  apt-get install --quiet --yes --no-install-recommends bubblewrap
fi
if [ ! -x "$harbor_tools/bin/harbor" ]; then
  micromamba create --quiet --yes --prefix "$harbor_tools" --channel conda-forge python=3.12 uv
  "$harbor_tools/bin/uv" pip install --quiet --python "$harbor_tools/bin/python" harbor==0.26.0
fi
export HARBOR="$harbor_tools/bin/harbor"
