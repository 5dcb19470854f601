name: release

on:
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
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
          - { os: windows-11-arm, target: aarch64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - uses: actions/setup-python@v6
        with: { python-version: "3.13" }
      - name: The tag names the crates' version
        run: grep -qFx "version = \"${GITHUB_REF_NAME#v}\"" <(tr -d '\r' < Cargo.toml)
      - run: rustup update --no-self-update stable && rustup default stable && rustup target add "$TARGET"
      - run: cargo xtask dist
      - name: The wheel and the npm packages install, and pass their own mock in memory and as a process
        run: |
          mkdir target/try && cd target/try
          python -m pip install ../dist/*.whl
          mcp-proctor check --strict -- mcp-proctor mock
          npm init --yes && npm install --offline ../dist/*.tgz
          npx --no-install mcp-proctor check --strict --mock
      - name: Leave out this platform's launcher, as one is packed for them all
        run: rm "target/dist/mcp-proctor-${GITHUB_REF_NAME#v}.tgz"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: target/dist/*

  collect:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/download-artifact@v5
        with: { path: target/dist, merge-multiple: true }
      - run: rustup update --no-self-update stable && rustup default stable
      - run: cargo xtask dist --launcher-only
      - run: cd target/dist && sha256sum -- * > ../SHA256SUMS && mv ../SHA256SUMS .
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: target/dist/*

  github:
    needs: collect
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with: { name: release }
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes -- *
        env:
          GH_TOKEN: ${{ github.token }}

  # Both registries must be set to trust this workflow, so that no token is stored.
  pypi:
    needs: collect
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with: { name: release }
      - run: mkdir dist && mv -- *.whl dist
      - uses: pypa/gh-action-pypi-publish@release/v1

  npm:
    needs: collect
    runs-on: ubuntu-24.04
    environment: npm
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with: { name: release }
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - name: Publish the platforms before the launcher that names them
        run: for package in ./mcp-proctor-[a-z]*.tgz ./mcp-proctor-[0-9]*.tgz; do npm publish "$package"; done
