name: mcp-proctor
description: Test a Model Context Protocol server or client, with annotations, a job summary and report files
branding: { icon: check-square, color: green }

inputs:
  command:
    description: The mcp-proctor command, such as check, run, check-client, diff or report
    default: check
  url:
    description: The server's endpoint
  launch:
    description: The command that starts the subject. Quotes group words, and nothing is expanded
  args:
    description: More arguments, such as files or `--shard 1/4`. Quotes group words, and nothing is expanded
  baseline:
    description: A file of known failures
  reports:
    description: The folder that gets report.json, report.xml (JUnit), report.sarif, report.md and report.html
    default: mcp-reports
  working-directory:
    description: Where to run
    default: .
  binary:
    description: An installed mcp-proctor to use. Without it, this revision is built with cargo, and cached

outputs:
  exit-status:
    description: 0 if nothing failed, 1 if something did, 2 for wrong usage, 3 if the run could not be completed
    value: ${{ steps.run.outputs.exit-status }}

runs:
  using: composite
  steps:
    - id: source
      if: inputs.binary == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.* harness mock-server reports scenarios -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "hash=$hash" >> "$GITHUB_OUTPUT"

    - id: cache
      if: inputs.binary == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/mcp-proctor
        key: mcp-proctor-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}

    - if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --path harness --root "$RUNNER_TEMP/mcp-proctor"

    # Saved now, because a job that fails saves no cache at its end.
    - if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/mcp-proctor
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs reach the script only as variables, so none of them can become code.
      env:
        PROCTOR_BINARY: ${{ inputs.binary }}
        PROCTOR_COMMAND: ${{ inputs.command }}
        PROCTOR_URL: ${{ inputs.url }}
        PROCTOR_LAUNCH: ${{ inputs.launch }}
        PROCTOR_ARGS: ${{ inputs.args }}
        PROCTOR_BASELINE: ${{ inputs.baseline }}
        PROCTOR_REPORTS: ${{ inputs.reports }}
      run: |
        words=("$PROCTOR_COMMAND")
        add_words() {
          [[ $1 == *[![:space:]]* ]] || return 0
          local split
          split=$(xargs printf '%s\n' <<< "$1")
          while IFS= read -r word; do words+=("$word"); done <<< "$split"
        }

        summary=$PROCTOR_REPORTS/report.md
        case $PROCTOR_COMMAND in
          check | check-client | run | audit | report)
            for format in json:json junit:xml sarif:sarif markdown:md html:html; do
              words+=("--report=${format%:*}=$PROCTOR_REPORTS/report.${format#*:}")
            done ;;
          *) summary= ;;
        esac
        [[ -z $PROCTOR_URL ]] || words+=("--url=$PROCTOR_URL")
        [[ -z $PROCTOR_BASELINE ]] || words+=("--baseline=$PROCTOR_BASELINE")
        add_words "$PROCTOR_ARGS"
        [[ -z $PROCTOR_LAUNCH ]] || words+=(--)
        add_words "$PROCTOR_LAUNCH"

        status=0
        "${PROCTOR_BINARY:-$RUNNER_TEMP/mcp-proctor/bin/mcp-proctor}" "${words[@]}" || status=$?
        echo "exit-status=$status" >> "$GITHUB_OUTPUT"
        if [[ $status != 2 && -f $summary ]]; then cat -- "$summary" >> "$GITHUB_STEP_SUMMARY"; fi
        exit "$status"
