name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make dist
      - name: The wheel installs, and has the tag's version
        run: |
          python -m venv "$RUNNER_TEMP/try"
          "$RUNNER_TEMP/try/bin/pip" install --quiet dist/*.whl
          test "$("$RUNNER_TEMP/try/bin/umpire" --version)" = "umpire ${GITHUB_REF_NAME#v}"
          "$RUNNER_TEMP/try/bin/umpire" demo --fast
      - run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
