name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal --component clippy,rustfmt
      - uses: Swatinem/rust-cache@v2
      - run: cargo fmt --check
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: cargo test --locked
      - name: Install from the package, and make a vault
        env:
          LOREKEEP_HOME: ${{ runner.temp }}/state
        run: |
          cargo package --locked --no-verify
          tar -xzf target/package/lorekeep-*.crate -C target/package
          cargo install --locked --debug --target-dir target --path target/package/lorekeep-*/
          lorekeep init "$RUNNER_TEMP/vault"
          lorekeep sync "$RUNNER_TEMP/vault"
          test -f "$RUNNER_TEMP/vault/.obsidian/app.json"
