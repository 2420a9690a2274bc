name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.part }} on ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        part: [modules, stress, java-25]
        runner: [ubuntu-24.04]
        include:
          # Arm reorders loads and stores that x86 never does.
          - part: stress
            runner: ubuntu-24.04-arm
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          # The API check builds the released commit, so it needs the full history.
          fetch-depth: 0
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: |
            25
            17
          cache: maven
      - run: .ci/run ${{ matrix.part }}
