#!/bin/sh
# Runs ringfence with the action's inputs: COMMAND, BASE, ONLY and SARIF.
set -eu

case $COMMAND in
check | gate) set -- "$COMMAND" ;;
*)
    echo "::error::the input 'command' must be check or gate"
    exit 2
    ;;
esac
if [ -n "$BASE" ]; then
    # A secret that a later commit removed is only in the history, which a checkout leaves out.
    if [ "$(git rev-parse --is-shallow-repository)" = true ] &&
        ! git fetch --quiet --no-tags --unshallow origin "$(git rev-parse HEAD)"; then
        echo "::error::cannot fetch the history; give actions/checkout 'fetch-depth: 0'"
        exit 2
    fi
    set -- "$@" "--base=$BASE"
fi
if [ -n "$ONLY" ]; then
    set -- "$@" "--only=$ONLY"
fi

# The workflow has chosen this repository, and so the servers of its bundles.
if [ -e ringfence.lock ]; then
    ringfence bundle fetch >&2
fi

status=0
ringfence "$@" --format github || status=$?
if [ -n "$SARIF" ]; then
    # Written elsewhere first, so that the report is not among the files that it judges.
    ringfence "$@" --format sarif >"$RUNNER_TEMP/ringfence.sarif" || status=$?
    mv "$RUNNER_TEMP/ringfence.sarif" "$SARIF"
fi
exit "$status"
