name: browser-mcp check
description: Replays flows on Chromium, Firefox and WebKit, and fails where a step fails or the engines differ
branding: { icon: check-square, color: green }

inputs:
  flows:
    description: Flow files, folders of flows or URLs, one a line
    required: true
  base-url:
    description: The base of the flows' relative URLs
    default: ""
  browser:
    description: all, or engines separated by commas
    default: all
  args:
    description: More arguments for `browser-mcp check`, one a line, such as --viewport=375x667
    default: ""
  report:
    description: The folder for the HTML report and junit.xml
    default: browser-report
  artifact:
    description: The name under which the report is uploaded. If empty, it is not uploaded
    default: browser-report
  version:
    description: The release to install, or latest. If empty, the version of this action
    default: ""
  releases-url:
    description: Where the releases are. If empty, in this action's repository
    default: ""

outputs:
  exit-code:
    description: 0 if nothing failed, 1 if a step or comparison failed, 2 if the check could not run
    value: ${{ steps.check.outputs.exit-code }}

# Inputs reach the scripts as variables, so that no input is ever read as a command.
runs:
  using: composite
  steps:
    - name: Install browser-mcp
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action/install-release"'
      env:
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_RELEASES_URL: ${{ inputs.releases-url }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
    - name: Install the browsers
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action/install-browsers"'
      env:
        INPUT_BROWSER: ${{ inputs.browser }}
    - name: Check
      id: check
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action/check"'
      env:
        INPUT_FLOWS: ${{ inputs.flows }}
        INPUT_BASE_URL: ${{ inputs.base-url }}
        INPUT_BROWSER: ${{ inputs.browser }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_REPORT: ${{ inputs.report }}
    - name: Upload the report
      if: ${{ !cancelled() && inputs.artifact != '' && steps.check.outputs.exit-code != '' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        path: ${{ inputs.report }}
