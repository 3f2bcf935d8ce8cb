name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/setup
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/eksefs
            ~/.cache/golangci-lint
          key: tools-${{ runner.os }}-${{ hashFiles('tools/**', 'sandbox/internal/toolchain/tools.go') }}
          restore-keys: tools-${{ runner.os }}-
      - run: .ci/run
      - run: make vulncheck
