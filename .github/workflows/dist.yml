# Builds the packages for a tag, and keeps them with the run. It publishes nothing.
name: dist

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  dist:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
      - run: make dist
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: dist/
