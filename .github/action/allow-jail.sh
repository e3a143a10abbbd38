#!/bin/sh
# Lifts Ubuntu's restriction on user namespaces, where there is one. It lasts until the runner's reboot.
set -eu

setting=kernel.apparmor_restrict_unprivileged_userns
if [ "$(sysctl -n "$setting" 2>/dev/null)" = 1 ] && ! sudo -n sysctl -w "$setting=0"; then
    # An AppArmor profile may allow them all the same. If not, ringfence prints the remedy.
    echo "::warning::cannot set $setting to 0, which the jail may need"
fi
