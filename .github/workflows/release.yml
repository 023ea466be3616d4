name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, name: x86_64-linux }
          - { os: ubuntu-24.04-arm, name: aarch64-linux }
          - { os: macos-latest, name: aarch64-macos, target: aarch64-apple-darwin }
          - { os: macos-latest, name: x86_64-macos, target: x86_64-apple-darwin }
          - { os: windows-latest, name: x86_64-windows.exe, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup toolchain install stable --profile minimal
      - name: Build the static binary and its wheel, and try them
        if: runner.os == 'Linux'
        run: .ci/package
      - name: Build the binary and its wheel, and try them
        if: runner.os != 'Linux'
        env:
          TARGET: ${{ matrix.target }}
          NAME: ${{ matrix.name }}
          LOREKEEP_HOME: ${{ runner.temp }}/state
          # So that Windows needs no Visual C++ runtime.
          CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
        run: |
          rustup target add "$TARGET"
          pip install 'maturin>=1.8,<2'
          CARGO_PROFILE_RELEASE_LTO=thin maturin build --release --target "$TARGET" --out target/dist
          python -m zipfile -e target/dist/*.whl target/wheel
          install target/wheel/*.data/scripts/lorekeep* "target/dist/lorekeep-$NAME"
          "target/dist/lorekeep-$NAME" init "$RUNNER_TEMP/vault"
          "target/dist/lorekeep-$NAME" sync "$RUNNER_TEMP/vault"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: target/dist/*
          if-no-files-found: error

  release:
    if: startsWith(github.ref, 'refs/tags/')
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          (cd dist && sha256sum -- *) >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --notes "See CHANGELOG.md." dist/* SHA256SUMS
