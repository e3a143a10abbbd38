# shellcheck shell=bash
# The tools that turn a check in Python or JavaScript into a component.

languages="$CI_TOOLS/languages"

if [ ! -x "$languages/bin/componentize-qjs" ]; then
  python3 -m venv "$languages/venv"
  "$languages/venv/bin/pip" install --quiet componentize-py==0.25.1
  npm install --prefix "$languages" --no-audit --no-fund --silent componentize-qjs@0.5.0
  mkdir -p "$languages/bin"
  ln -sf ../venv/bin/componentize-py ../node_modules/.bin/componentize-qjs "$languages/bin"
fi
export PATH="$languages/bin:$PATH"
