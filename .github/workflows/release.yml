# For a tag, builds the packages of every platform, and attaches them to a draft release.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, windows-2025, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: packaging/build packages
      - id: built
        run: echo "archive=$(echo packages/*.tar.gz)" >>"$GITHUB_OUTPUT"
      - uses: ./
        with:
          archive: ${{ steps.built.outputs.archive }}
      - run: tilepipe demo --out demo.png
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -qq -y --no-install-recommends vulkan-tools xvfb xauth
          packaging/check packages
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: packages
  draft:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag ./*
        env:
          GH_TOKEN: ${{ github.token }}
