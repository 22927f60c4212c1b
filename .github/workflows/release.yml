# Builds the wheels, the npm package and the binaries. For a tag, it attaches them to a draft release.
name: Release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  native:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    env:
      ARCHIVE_NAME: echoguard-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup update stable --no-self-update && rustup default stable
      - name: Build and check the binary
        run: |
          cargo install --locked --no-track --path . --root "$ARCHIVE_NAME"
          "$ARCHIVE_NAME/bin/echoguard" check
          cp LICENSE README.md "$ARCHIVE_NAME"
      - name: Archive the binary
        env:
          ARCHIVE_FORMAT: ${{ runner.os == 'Windows' && 'zip' || 'gztar' }}
        shell: python
        run: |
          import os, shutil
          name = os.environ["ARCHIVE_NAME"]
          shutil.make_archive(f"dist/{name}", os.environ["ARCHIVE_FORMAT"], base_dir=name)
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --locked --manifest-path bindings/python/Cargo.toml --out dist
      - name: Check the wheel
        run: |
          python -m pip install dist/*.whl
          echoguard check
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  npm:
    runs-on: ubuntu-latest
    defaults:
      run:
        working-directory: bindings/javascript
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: rustup update stable --no-self-update
      - run: npm ci && npm run build && npm test && npm pack
      - uses: actions/upload-artifact@v4
        with:
          name: npm
          path: bindings/javascript/*.tgz
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: [native, npm]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes dist/*
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
