# shellcheck shell=bash
# Debian's OCI registry, and the programs that make and verify SSH signatures and TLS certificates.

bundle_tools="$CI_TOOLS/bundles"

if [ ! -x "$bundle_tools/usr/bin/docker-registry" ]; then
  apt-get update --quiet
  mkdir -p "$bundle_tools"
  # Unpacked, because installing it would start a service. The tests start their own.
  (cd "$bundle_tools" && apt-get download 'docker-registry=2.8.*' && dpkg-deb --extract docker-registry_*.deb .)
fi
if ! command -v ssh-keygen >/dev/null || ! command -v openssl >/dev/null; then
  apt-get update --quiet
  apt-get install --quiet --yes --no-install-recommends openssh-client openssl
fi
export PATH="$bundle_tools/usr/bin:$PATH"
