# shellcheck shell=bash
# What checks the licences, and makes and installs the wheel.

packaging_tools="$CI_TOOLS/packaging"

if [ ! -x "$packaging_tools/bin/cargo-deny" ]; then
  python3 -m venv "$packaging_tools/venv"
  "$packaging_tools/venv/bin/pip" install --quiet pipx==1.7.1 wheel==0.45.1
  micromamba create --quiet --yes --prefix "$packaging_tools/conda" --channel conda-forge cargo-deny=0.19.0
  mkdir -p "$packaging_tools/bin"
  ln -sf ../venv/bin/pipx ../venv/bin/wheel ../conda/bin/cargo-deny "$packaging_tools/bin"
fi
export PATH="$packaging_tools/bin:$PATH"
