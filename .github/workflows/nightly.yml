# Runs the nightly suite in shards, merges them, and compares with the night before.
name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read
  actions: read

concurrency:
  group: nightly-${{ github.ref }}

jobs:
  # All shards must have the same date and the same baseline, so these are chosen once.
  prepare:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    outputs:
      date: ${{ steps.choose.outputs.date }}
      baseline: ${{ steps.choose.outputs.baseline }}
    steps:
      - id: choose
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          baseline=$(gh api "repos/$GITHUB_REPOSITORY/actions/artifacts?name=nightly" --jq '
            [.artifacts[] | select(.expired | not) | .workflow_run
             | select(.head_branch == env.GITHUB_REF_NAME and .head_repository_id == .repository_id) | .id]
            | max // empty')
          printf 'date=%s\nbaseline=%s\n' "$(date -u +%F)" "$baseline" >>"$GITHUB_OUTPUT"

  shard:
    needs: prepare
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make build images
      - if: needs.prepare.outputs.baseline != ''
        uses: actions/download-artifact@v5
        with:
          name: nightly
          path: ${{ runner.temp }}/baseline
          run-id: ${{ needs.prepare.outputs.baseline }}
          github-token: ${{ github.token }}
      - name: Run the shard
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          DATE: ${{ needs.prepare.outputs.date }}
          BASELINE: ${{ needs.prepare.outputs.baseline }}
        # A shard that is undecided (3) may be settled by the others, so only the merge can tell.
        run: |
          bin/zkhavoc suite nightly --shard "$SHARD" --date "$DATE" --budget 30m --out "$RUNNER_TEMP/shard" \
            ${BASELINE:+--baseline "$RUNNER_TEMP/baseline"} || [ $? = 3 ]
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/shard
          retention-days: 3
          overwrite: true

  report:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make build
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: ${{ runner.temp }}/shards
      - name: Merge the shards, and judge the suite
        run: bin/zkhavoc report "$RUNNER_TEMP/shards" --out "$RUNNER_TEMP/nightly" --exit-code
      - id: summary
        if: ${{ !cancelled() }}
        run: cat "$RUNNER_TEMP/nightly/summary.md" >>"$GITHUB_STEP_SUMMARY"
      # A night that failed is the next one's baseline too: its plans are run again.
      - if: ${{ !cancelled() && steps.summary.outcome == 'success' }}
        uses: actions/upload-artifact@v4
        with:
          name: nightly
          path: ${{ runner.temp }}/nightly
          retention-days: 30
          overwrite: true
