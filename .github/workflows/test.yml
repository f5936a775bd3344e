# The tests on every platform, against the same committed hashes.
name: test
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, windows-2025, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: cargo test --workspace --exclude bench --locked
      - name: Present to a window, and register the driver
        if: runner.os == 'Windows'
        run: cargo test --workspace --exclude bench --locked --tests -- --ignored window::win32 installing_registers
