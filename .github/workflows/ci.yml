name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    name: Linux, with the real Octave
    runs-on: ubuntu-latest
    timeout-minutes: 45
    container:
      image: python:3.11-trixie
      options: --privileged # scripts/install-octave makes a Debian root and runs Octave in it
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # scripts/check-install clones the checkout
          persist-credentials: false
      - name: Add Debian's Python 3.13, for scripts/check-install
        run: apt-get update && apt-get install -y python3.13
      - run: git config --global --add safe.directory '*'
      - run: .ci/run

  recorded:
    name: ${{ matrix.os }}, with Octave's recorded results
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest, ubuntu-24.04-arm]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
          cache: pip
      - run: pip install --editable ".[test]"
      - run: octcompat demo
      - run: octcompat doctor
      - run: pytest -n auto
