# A tag such as v0.1.0 builds the packages and attaches them to a draft release. A run by hand only builds them.
name: release
on:
  workflow_dispatch:
  push:
    tags: ["v*"]
permissions:
  contents: read
defaults:
  run:
    shell: bash
env:
  RUST_VERSION: "1.95"

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: darwin-arm64, os: macos-26 }
          - { platform: darwin-x64, os: macos-26-intel }
          - { platform: linux-arm64, os: ubuntu-24.04-arm }
          - { platform: linux-x64, os: ubuntu-24.04 }
          - { platform: win32-x64, os: windows-2025 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          package-manager-cache: false
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: grep "^version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml

      # Linked against the runner's own glibc, the binary would not start on Debian 12 or Ubuntu 22.04.
      - name: Build on Debian 12, and start on Ubuntu 22.04
        if: runner.os == 'Linux'
        run: |
          inside=(docker run --rm --user "$(id -u)" --volume "$PWD:/source" --workdir /source)
          "${inside[@]}" "rust:$RUST_VERSION-bookworm" cargo build --locked --release
          "${inside[@]}" ubuntu:22.04 target/release/browser-mcp --version
      - name: Build
        if: runner.os != 'Linux'
        run: |
          rustup toolchain install "$RUST_VERSION" --profile minimal
          cargo "+$RUST_VERSION" build --locked --release
        env:
          # Windows does not come with the Visual C++ runtime.
          CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static

      - name: Pack
        run: |
          npm ci --omit=dev --ignore-scripts
          node packaging/pack.js "target/release/$PROGRAM" target/dist
        env:
          PROGRAM: browser-mcp${{ runner.os == 'Windows' && '.exe' || '' }}
      - name: Install the packages in an empty folder, and run them
        run: |
          packages=("$PWD"/target/dist/*.tgz)
          cd "$(mktemp -d)"
          npm install --offline "${packages[@]}"
          npx --offline browser-mcp --version
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.platform }}
          path: target/dist
          if-no-files-found: error

  draft:
    needs: build
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: built
      - name: Gather the files under one list of checksums
        run: |
          mkdir release
          # Every platform packs the launcher. Linux's goes last, since a checkout on Windows changes its line endings.
          for folder in built/* built/linux-x64; do
            (cd "$folder" && sha256sum --check SHA256SUMS)
            cp "$folder"/*gz release
          done
          cd release
          sha256sum -- *gz >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --draft --generate-notes release/*
        env:
          GH_TOKEN: ${{ github.token }}
