# shellcheck shell=bash
# securesystemslib, an independent reader of DSSE envelopes.

dsse="$CI_TOOLS/dsse"
export RINGFENCE_TEST_DSSE_PYTHON="$dsse/bin/python"
if [ ! -e "$dsse/installed" ]; then
  python3 -m venv "$dsse"
  "$dsse/bin/pip" install --quiet securesystemslib==1.3.1 cryptography==46.0.3
  touch "$dsse/installed"
fi
