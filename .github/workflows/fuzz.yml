name: Fuzz
on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 150
    strategy:
      fail-fast: false
      matrix:
        target: [turn, view, chat, bytes, profile]
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - uses: actions/cache/restore@v4
        with:
          path: fuzz/corpus
          key: fuzz-${{ matrix.target }}-${{ github.run_id }}
          restore-keys: fuzz-${{ matrix.target }}-
      - run: fuzz/overnight 2h ${{ matrix.target }}
      # Saved apart from the restore, so that a night with a failure keeps its corpus too.
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: fuzz/corpus
          key: fuzz-${{ matrix.target }}-${{ github.run_id }}
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: found-${{ matrix.target }}
          path: |
            corpus/found
            fuzz/artifacts
