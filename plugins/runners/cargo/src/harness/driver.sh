#!/bin/sh
# Runs a test program as Cargo would, and then again for each mutant that its tests reached.
set -uf

folder=$(dirname "$0")
log=$folder/log
work=$folder/$$
program=$1
shift
# shellcheck disable=SC2046 # The names are single words.
set -- "$@" $(cat "$folder/only")

start=$(date +%s)
: >"$work.reach"
RINGFENCE_REACH=$work.reach "$program" "$@" >"$work.output"
status=$?
cat "$work.output"
[ -s "$work.reach" ] || exit "$status"
# A trial hangs once it has taken this many seconds.
limit=$((2 + 5 * ($(date +%s) - start)))

: >"$work.tests"
if grep -q '^running [0-9]* test' "$work.output"; then
  RINGFENCE_MUTANT=0 "$program" --list --format terse 2>/dev/null | sed -n 's/: test$//p' >"$work.tests"
fi
sed -n 's/^test \([^ ]*\) .*FAILED$/\1/p' "$work.output" >"$work.failed"

# One line for each mutant: its number, its kind, and the passing tests that reach it.
# A thread that is no test's own stands as `*`, for all tests.
awk 'FILENAME ~ /tests$/ { tests[$0]; next }
  FILENAME ~ /failed$/ { failed[$0]; next }
  !($3 in failed) && !seen[$0]++ { all[$1 " " $2] = all[$1 " " $2] " " ($3 in tests ? $3 : "*") }
  END { for (mutant in all) print mutant all[mutant] }' \
  "$work.tests" "$work.failed" "$work.reach" | sort -n >"$work.plan"

cut -d " " -f 3- "$work.plan" | tr " " "\n" | sort -u | sed "s/^/used /" >>"$log"

passes_with() {
  mutant=$1
  shift
  RUST_BACKTRACE=0 RINGFENCE_MUTANT=$mutant timeout -s KILL "$limit" "$program" "$@" >/dev/null 2>&1 </dev/null
}

# The tests may fail for another reason, so they have to pass without the mutant.
try() {
  if passes_with "$number" "$@"; then
    echo "missed $number"
  elif passes_with 0 "$@"; then
    echo "caught $number"
  fi
}

threads=$(echo " $* " | grep -o -e '--test-threads[= ][0-9]*')
# shellcheck disable=SC2094 # The log only grows, and is read for what other test programs have caught.
while read -r number kind tests; do
  echo "reached $number"
  if [ "$kind" = probe ] || grep -qx "caught $number" "$log"; then
    continue
  fi
  # shellcheck disable=SC2086 # The names are single words.
  case $tests in
    *\**) try "$@" ;;
    *) try $threads --include-ignored --exact $tests ;;
  esac
done <"$work.plan" >>"$log" 2>/dev/null
exit "$status"
