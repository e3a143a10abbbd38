# shellcheck shell=bash
# The model vendors' Python SDKs, whose types the providers' requests are checked against.

sdk_packages=(anthropic==2.25.0 openai==3.77.0 google-genai==3.12.0 openrouter==1.3.277)
sdk_folder="$CI_TOOLS/sdks"

if [ "$(cat "$sdk_folder/installed" 2>/dev/null)" != "${sdk_packages[*]}" ]; then
  python3 -m venv "$sdk_folder"
  "$sdk_folder/bin/pip" install --quiet --no-compile "${sdk_packages[@]}"
  echo "${sdk_packages[*]}" >"$sdk_folder/installed"
fi
export RINGFENCE_SDK_PYTHON="$sdk_folder/bin/python"
