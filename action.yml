name: mcp-proctor
description: Test a Model Context Protocol server or client, with annotations, a job summary and report files
branding: { icon: check-square, color: green }

inputs:
  command:
    description: The mcp-proctor command, such as check, run, fuzz, check-client, diff or report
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
    description: An installed mcp-proctor to use. Without it, the binary of this release is downloaded or, if there is none, built with cargo and cached

outputs:
  exit-status:
    description: 0 if nothing failed, 1 if something did, 2 for wrong usage, 3 if the run could not be completed
    value: ${{ steps.run.outputs.exit-status }}

runs:
  using: composite
  steps:
    - id: release
      if: inputs.binary == ''
      shell: bash
      env:
        REPOSITORY: ${{ github.action_repository }}
        REF: ${{ github.action_ref }}
      run: |
        case $RUNNER_OS in
          Linux) system=unknown-linux-musl ;;
          macOS) system=apple-darwin ;;
          *) system=pc-windows-msvc ;;
        esac
        case $RUNNER_ARCH in
          X64) name=mcp-proctor-x86_64-$system ;;
          ARM64) name=mcp-proctor-aarch64-$system ;;
          *) exit 0 ;;
        esac
        cd "$(mktemp -d)"
        release=$GITHUB_SERVER_URL/$REPOSITORY/releases/download/$REF
        # A branch or a commit has no release.
        curl --fail --silent --location --retry 3 --remote-name "$release/$name.tar.gz" || exit 0
        curl --fail --silent --show-error --location --retry 3 --remote-name "$release/SHA256SUMS"
        sum=$(openssl dgst -sha256 -r "$name.tar.gz")
        if ! grep -qFx "${sum%% *}  $name.tar.gz" SHA256SUMS; then
          echo "::error::$name.tar.gz does not match its checksum"
          exit 1
        fi
        tar xzf "$name.tar.gz"
        rm -rf "$RUNNER_TEMP/mcp-proctor"
        mv "$name" "$RUNNER_TEMP/mcp-proctor"
        echo "found=true" >> "$GITHUB_OUTPUT"

    - id: source
      if: inputs.binary == '' && steps.release.outputs.found != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.* harness mock-server reports scenarios -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "hash=$hash" >> "$GITHUB_OUTPUT"

    - id: cache
      if: steps.source.outputs.hash
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/mcp-proctor
        key: mcp-proctor-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}

    - if: steps.source.outputs.hash && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --path harness --root "$RUNNER_TEMP/mcp-proctor"

    # Saved now, because a job that fails saves no cache at its end.
    - if: steps.source.outputs.hash && steps.cache.outputs.cache-hit != 'true'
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
        # Quotes group words. A backslash is an ordinary character, as in a path on Windows.
        add_words() {
          local rest=$1 word piece="^([^[:space:]\"']+)|^\"([^\"]*)\"|^'([^']*)'"
          while rest=${rest#"${rest%%[![:space:]]*}"} && [[ -n $rest ]]; do
            word=
            while [[ $rest =~ $piece ]]; do
              word+=${BASH_REMATCH[1]}${BASH_REMATCH[2]}${BASH_REMATCH[3]}
              rest=${rest:${#BASH_REMATCH[0]}}
            done
            if [[ $rest == [\"\']* ]]; then
              echo "::error::a quote in \`launch\` or \`args\` is not closed"
              exit 2
            fi
            words+=("$word")
          done
        }

        summary=$PROCTOR_REPORTS/report.md
        case $PROCTOR_COMMAND in
          check | check-client | run | fuzz | diff | audit | report)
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
