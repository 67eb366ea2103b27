name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v3
      - run: bash .ci/run
        shell: bash -el {0}
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: figures
          path: results/ci/figures
