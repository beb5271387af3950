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
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    container:
      image: debian:12
      # Something must reap the servers that the tests stop.
      options: --init
    steps:
      # Without git, the checkout would be no repository.
      - name: Install git
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends ca-certificates git
          git config --global --add safe.directory '*'
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # For the oldest and the newest PostgreSQL.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Lint, test, fuzz and try the packages
        run: bash .ci/run
      - name: Build the packages
        run: make deb dist
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: dist/
          if-no-files-found: error
