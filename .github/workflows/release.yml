# A tag such as v0.1.0 builds the binaries and attaches them to a draft release. A run by hand only builds them.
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

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest Ubuntu, so that the binaries run on Debian 12 too.
          - { os: ubuntu-22.04, name: linux-x86_64 }
          - { os: ubuntu-22.04-arm, name: linux-aarch64 }
          - { os: macos-latest, name: macos-aarch64 }
          - { os: windows-latest, name: windows-x86_64 }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal
      - run: cargo +1.95 install --locked --path . --root dist --no-track
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test "$(dist/bin/browser-mcp --version)" = "browser-mcp ${GITHUB_REF_NAME#v}"
      - name: Pack
        run: |
          mkdir dist/completions
          for shell in bash zsh fish powershell; do
            dist/bin/browser-mcp completions "$shell" > "dist/completions/browser-mcp.$shell"
          done
          cp -r README.md docs LICENSE-* geckodriver-setup dist
          folder="browser-mcp-${GITHUB_REF_NAME//\//-}-${{ matrix.name }}"
          mv dist "$folder"
          tar -czf "$folder.tar.gz" "$folder"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: "*.tar.gz"

  publish:
    needs: build
    if: github.ref_type == 'tag'
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum -- *.tar.gz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes -- *.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
