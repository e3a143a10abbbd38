#!/bin/sh
# Usage: fuzz/run.sh SECONDS [TARGET…]. Fuzzes each target, or all, for that long. It needs cargo-fuzz.
set -eu
cd "$(dirname "$0")"

seconds=$1
shift
status=0
targets=${*:-$(cargo fuzz list --fuzz-dir=.)}
for target in $targets; do
    mkdir -p "corpus/$target"
    # The words that a parser looks for are the short strings in its source.
    LC_ALL=C grep -rsoh --include='*.rs' '"[] !#-[^-~]\{2,30\}"' \
        ../plugins/*/"$target" ../plugins/shared "../host/$target" | sort -u >"corpus/$target.dict"
    # The parsers have no unsafe code for a sanitizer to find, and without one stable Rust will do.
    cargo fuzz run --fuzz-dir=. --sanitizer=none "$target" "corpus/$target" seeds -- \
        -dict="corpus/$target.dict" -max_total_time="$seconds" -timeout=10 || status=1
done
exit "$status"
