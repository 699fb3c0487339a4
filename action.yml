name: perfnb
description: Measures a change against its base, and fails the job if it is slower.
inputs:
  args:
    description: What to measure, and any other flags of `perfnb ab`. Quotes group words, and nothing is expanded.
    default: --go ./...
  fail-on:
    description: What must not get worse, as a comma list of slower, allocs and memory; or none.
    default: slower
  exclude:
    description: Regular expressions, one a line, for the benchmarks to leave out.
    default: ''
  budget:
    description: The longest time to measure for, such as 10m. The default grows with the number of benchmarks.
    default: ''
  inconclusive:
    description: What to do if the runner was too noisy to decide, warn or fail.
    default: warn
  working-directory:
    description: The folder to measure in.
    default: .
  artifact:
    description: The name of the artifact that keeps the report.
    default: perfnb-report
  shard:
    description: Measure only part I/N of the benchmarks, for a later job to merge.
    default: ''
  merge:
    description: If true, measure nothing, and give the verdict on this run's shards.
    default: 'false'
outputs:
  verdict:
    description: PASS, FAIL, INCONCLUSIVE, ERROR, or NONE if there was nothing to judge.
    value: ${{ steps.judge.outputs.verdict || 'ERROR' }}
  report:
    description: The folder that holds the report.
    value: ${{ steps.judge.outputs.report }}
runs:
  using: composite
  steps:
    - id: prepare
      name: Name the caches and folders
      shell: bash
      env:
        PERFNB_WORKING_DIRECTORY: ${{ inputs.working-directory }}
      run: '"$GITHUB_ACTION_PATH/action/prepare"'

    # setup-go changes PATH for the rest of the job, so it must not run in a job that has a Go.
    - id: setup-go
      if: steps.prepare.outputs.has-go == 'false'
      uses: actions/setup-go@v6
      with:
        go-version: stable
        cache: false

    # Restoring and saving are separate steps because actions/cache saves nothing in a job that fails.
    - id: restore-programs
      uses: actions/cache/restore@v5
      with:
        key: ${{ steps.prepare.outputs.programs-key }}
        path: ${{ steps.prepare.outputs.programs }}
    - id: install
      name: Build perfnb
      if: steps.restore-programs.outputs.cache-hit != 'true'
      shell: bash
      env:
        PROGRAMS: ${{ steps.prepare.outputs.programs }}
      run: '"$GITHUB_ACTION_PATH/action/install" "$PROGRAMS"'
    - id: save-programs
      if: steps.install.outcome == 'success'
      uses: actions/cache/save@v5
      with:
        key: ${{ steps.prepare.outputs.programs-key }}
        path: ${{ steps.prepare.outputs.programs }}

    - id: restore-builds
      if: steps.prepare.outputs.builds-key != '' && inputs.merge != 'true'
      uses: actions/cache/restore@v5
      with:
        key: ${{ steps.prepare.outputs.builds-key }}
        path: ${{ steps.prepare.outputs.builds }}
    - id: download
      if: inputs.merge == 'true'
      uses: actions/download-artifact@v8
      with:
        pattern: ${{ inputs.artifact }}-shard-*
        merge-multiple: true
        path: ${{ steps.prepare.outputs.shards }}

    - id: judge
      name: Measure and judge
      shell: bash
      env:
        PROGRAMS: ${{ steps.prepare.outputs.programs }}
        GOCACHE: ${{ steps.prepare.outputs.builds }}
        PERFNB_REPORT: ${{ steps.prepare.outputs.output }}
        PERFNB_SHARDS: ${{ steps.prepare.outputs.shards }}
        PERFNB_ARGS: ${{ inputs.args }}
        PERFNB_FAIL_ON: ${{ inputs.fail-on }}
        PERFNB_EXCLUDE: ${{ inputs.exclude }}
        PERFNB_BUDGET: ${{ inputs.budget }}
        PERFNB_INCONCLUSIVE: ${{ inputs.inconclusive }}
        PERFNB_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        PERFNB_ARTIFACT: ${{ inputs.artifact }}
        PERFNB_SHARD: ${{ inputs.shard }}
        PERFNB_MERGE: ${{ inputs.merge }}
      run: exec "$PROGRAMS/perfnb-ci"
    - id: explain
      name: Say that nothing was measured
      if: failure() && steps.judge.outputs.verdict == ''
      shell: bash
      run: echo "**ERROR:** perfnb could not be installed or run, so there is no verdict. The job's log says why." >>"$GITHUB_STEP_SUMMARY"

    - id: upload
      if: always() && steps.judge.outputs.artifact != ''
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.judge.outputs.artifact }}
        path: ${{ steps.prepare.outputs.output }}
        include-hidden-files: true
    - id: save-builds
      if: always() && steps.judge.outputs.built == 'true' && steps.restore-builds.outcome == 'success' && steps.restore-builds.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        key: ${{ steps.prepare.outputs.builds-key }}
        path: ${{ steps.prepare.outputs.builds }}
