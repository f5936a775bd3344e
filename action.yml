name: tilepipe
description: Makes tilepipe, a software GPU, the Vulkan driver of a job
inputs:
  archive:
    description: The path of a release archive. Without one, the action builds its own revision once, and caches that.
    default: ""
runs:
  using: composite
  steps:
    - id: sources
      if: inputs.archive == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        sum=$(find Cargo.* cli demos gpu-* -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "sum=$sum-${ImageOS:-}" >>"$GITHUB_OUTPUT"
    - id: cache
      if: inputs.archive == ''
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/tilepipe-archive
        key: tilepipe-${{ runner.os }}-${{ runner.arch }}-${{ steps.sources.outputs.sum }}
    - if: inputs.archive == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        CARGO_TARGET_DIR=$RUNNER_TEMP/tilepipe-build "$GITHUB_ACTION_PATH/cli/archive.sh" "$RUNNER_TEMP/tilepipe-archive"
    - shell: bash
      env:
        ARCHIVE: ${{ inputs.archive }}
      run: |
        built=("$RUNNER_TEMP"/tilepipe-archive/*.tar.gz)
        "$GITHUB_ACTION_PATH/packaging/action" "${ARCHIVE:-${built[0]}}"
