# Runs each order in orders/ on a machine of its own, and integrates them on another.
# Copy it to .github/workflows/. It needs the repository variable RINGFENCE_SOURCE (a git URL of
# ringfence) and a secret for the variable that `key-env` names in your ringfence.toml.
name: night

on:
  workflow_dispatch:

env:
  BUDGET_USD: 40

defaults:
  run:
    shell: bash

jobs:
  prepare:
    runs-on: ubuntu-24.04
    outputs:
      orders: ${{ steps.split.outputs.orders }}
      share: ${{ steps.split.outputs.share }}
    steps:
      - uses: actions/checkout@v4
      - id: split
        name: Split the budget between the orders
        run: |
          orders=$(jq --null-input --compact-output '$ARGS.positional' --args orders/*.md)
          echo "orders=$orders" >>"$GITHUB_OUTPUT"
          echo "share=$(jq "$BUDGET_USD / length" <<<"$orders")" >>"$GITHUB_OUTPUT"
      - id: build
        env:
          SOURCE: ${{ vars.RINGFENCE_SOURCE }}
        run: |
          # In ringfence's own folder, since rustup and cargo take their settings from where they run.
          git clone --depth 1 "$SOURCE" "$RUNNER_TEMP/source"
          cd "$RUNNER_TEMP/source"
          rustup toolchain install
          cargo install --locked --path host/cli --root "$RUNNER_TEMP"
      - uses: actions/upload-artifact@v4
        with:
          name: program
          path: ${{ runner.temp }}/bin

  work:
    needs: prepare
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        order: ${{ fromJSON(needs.prepare.outputs.orders) }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          name: program
          path: ${{ runner.temp }}/bin
      - id: install
        run: |
          sudo install "$RUNNER_TEMP/bin/ringfence" /usr/local/bin
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Run one order, and export it however it ends
        env:
          MODEL_KEY: ${{ secrets.MODEL_KEY }}
          ORDER: ${{ matrix.order }}
          SHARE: ${{ needs.prepare.outputs.share }}
        run: |
          ringfence trust key MODEL_KEY
          ringfence bundle fetch
          result=$(ringfence run "$ORDER" --shared-budget "usd=$SHARE" --format json) || test -n "$result"
          run=$(jq --raw-output .run <<<"$result")
          mkdir -p "$RUNNER_TEMP/runs"
          ringfence export "$run" --output "$RUNNER_TEMP/runs/$run.tar.gz"
          ringfence key >"$RUNNER_TEMP/runs/$run.pub"
      - uses: actions/upload-artifact@v4
        with:
          name: run-${{ strategy.job-index }}
          path: ${{ runner.temp }}/runs

  integrate:
    needs: work
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/download-artifact@v4
        with:
          name: program
          path: ${{ runner.temp }}/bin
      - id: install
        run: |
          sudo install "$RUNNER_TEMP/bin/ringfence" /usr/local/bin
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - uses: actions/download-artifact@v4
        with:
          pattern: run-*
          merge-multiple: true
          path: ${{ runner.temp }}/runs
      - name: Gate the ready runs together, and put those that pass on a branch
        env:
          MODEL_KEY: ${{ secrets.MODEL_KEY }}
        run: |
          ready() { ringfence status --format json | jq --raw-output 'select(.state == "ready").run'; }
          ringfence trust key MODEL_KEY
          ringfence bundle fetch
          cat "$RUNNER_TEMP"/runs/*.pub >"$RUNNER_TEMP/keys"
          ringfence import "$RUNNER_TEMP"/runs/*.tar.gz --key "$RUNNER_TEMP/keys"
          # A run that clashes goes back to its worker here, on what is left of the budget.
          ready | xargs --no-run-if-empty ringfence resume --shared-budget "usd=$BUDGET_USD" || true
          ringfence report --format markdown >>"$GITHUB_STEP_SUMMARY"

          git config user.name ringfence
          git config user.email ringfence@localhost
          ready | xargs ringfence accept --branch "night/$GITHUB_RUN_ID"
      - name: Push the branch with its proofs, and the public key that checks them
        run: |
          branch="night/$GITHUB_RUN_ID"
          key=$(ringfence key)
          git notes --ref ringfence-keys add --message "$key" "$branch"
          printf '\nThe proofs on %s are signed by:\n\n    %s\n' "$branch" "$key" >>"$GITHUB_STEP_SUMMARY"

          # Others push notes too, and a forced push would lose theirs.
          for _ in 1 2 3; do
            git fetch origin '+refs/notes/ringfence*:refs/notes/theirs/ringfence*'
            for notes in ringfence ringfence-keys; do
              git notes --ref "$notes" merge --strategy cat_sort_uniq "refs/notes/theirs/$notes"
            done
            git push --atomic origin "$branch" refs/notes/ringfence refs/notes/ringfence-keys && exit
          done
          exit 1
