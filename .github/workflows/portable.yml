name: macOS and Windows

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  portable:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-14, macos-15-intel, windows-2022]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    env:
      # With CI=true, a test fails where a program that it needs is missing. Here it is skipped.
      CI: "false"
      GAPREEL_PORT: "0"
    steps:
      - name: Keep the fixtures' line ends
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install from wheels alone
        run: pip install --only-binary ':all:' -c .ci/constraints.txt -e . hypothesis jsonschema pyte pytest pytest-timeout pytest-xdist
      - name: Test what needs no Linux program
        run: >-
          pytest tests/timeline tests/shell tests/media tests/review/flags tests/review/runners
          tests/review/test_verdicts.py tests/capture/terminal/test_masking.py
          tests/windows/test_commands.py
      - name: Test how a command is run on a terminal
        if: ${{ !cancelled() && runner.os == 'macOS' }}
        run: pytest tests/cli/child tests/test_on_a_mac.py
      - name: Make the demo's reel
        if: ${{ !cancelled() }}
        run: gapreel demo
      - name: Film the test card
        if: ${{ !cancelled() }}
        run: gapreel doctor --record --yes
