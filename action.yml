name: Gapreel
description: Record a coding agent's run, keep the evidence, and fail unless its checks really passed.

inputs:
  command:
    description: The shell command that runs the agent. It finds the prompt in $PROMPT.
    required: true
  prompt:
    description: What the agent is asked.
  verify:
    description: Commands that Gapreel runs afterwards as checks, one to a line.
  label:
    description: The recording's title. By default, the prompt's beginning.
  working-directory:
    description: Where the command and the checks run.
    default: .
  accept:
    description: The verdicts with which the job goes on, between commas or spaces.
    default: passed
  comment:
    description: Whether to comment on the pull request, true or false.
    default: "true"
  pull-request:
    description: The pull request's number. By default, that of the event or of the branch.
  token:
    description: For the comment alone. It needs the permission pull-requests write.
    default: ${{ github.token }}
  share-endpoint:
    description: The address of an S3 store. With a bucket, the comment has a link that plays.
  share-bucket:
    description: The bucket that the package is uploaded to.
  share-region:
    description: The bucket's region.
  share-key-id:
    description: For the comment alone. The id of a key to the bucket.
  share-secret-key:
    description: For the comment alone. That key's secret.
  python:
    description: A Python 3.11 or later to install Gapreel with.
    default: python3

outputs:
  verdict:
    description: passed, doubtful, unchecked, incomplete or failed. Empty if nothing was recorded.
    value: ${{ steps.keep.outputs.verdict }}
  recording-id:
    description: The recording's id on the runner.
    value: ${{ steps.keep.outputs.recording-id }}
  package:
    description: The path of the evidence package's folder.
    value: ${{ steps.keep.outputs.package }}
  reel:
    description: The path of the MP4.
    value: ${{ steps.keep.outputs.reel }}
  recording:
    description: The path of the packed recording.
    value: ${{ steps.keep.outputs.recording }}
  artifact-url:
    description: Where all three can be downloaded.
    value: ${{ steps.upload.outputs.artifact-url }}

# No script has an expression in it, since GitHub would paste the value in as code.
runs:
  using: composite
  steps:
    - id: install
      name: Install Gapreel
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
      env:
        INPUT_PYTHON: ${{ inputs.python }}

    - id: run
      name: Run the agent
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/action/step.sh" run
      env:
        INPUT_FOLDER: ${{ steps.install.outputs.folder }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PROMPT: ${{ inputs.prompt }}
        INPUT_VERIFY: ${{ inputs.verify }}
        INPUT_LABEL: ${{ inputs.label }}
        INPUT_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_ACCEPT: ${{ inputs.accept }}
        INPUT_COMMENT: ${{ inputs.comment }}

    - id: keep
      name: Write the evidence
      if: always() && steps.install.outputs.folder != ''
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/action/step.sh" keep
      env:
        INPUT_FOLDER: ${{ steps.install.outputs.folder }}

    - id: upload
      name: Keep the evidence
      if: always() && steps.keep.outputs.artifact-name != ''
      uses: actions/upload-artifact@v4
      with:
        name: ${{ steps.keep.outputs.artifact-name }}
        path: ${{ steps.install.outputs.folder }}/artifact

    - id: comment
      name: Comment on the pull request
      if: always() && steps.keep.outputs.recording-id != '' && inputs.comment == 'true'
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/action/step.sh" comment
      env:
        GH_TOKEN: ${{ inputs.token }}
        INPUT_FOLDER: ${{ steps.install.outputs.folder }}
        INPUT_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_RECORDING: ${{ steps.keep.outputs.recording-id }}
        INPUT_LINK: ${{ steps.upload.outputs.artifact-url }}
        INPUT_PULL_REQUEST: ${{ inputs.pull-request }}
        INPUT_LABEL: ${{ inputs.label }}
        INPUT_MATRIX: ${{ toJSON(matrix) }}
        INPUT_SHARE_ENDPOINT: ${{ inputs.share-endpoint }}
        INPUT_SHARE_BUCKET: ${{ inputs.share-bucket }}
        INPUT_SHARE_REGION: ${{ inputs.share-region }}
        INPUT_SHARE_KEY_ID: ${{ inputs.share-key-id }}
        INPUT_SHARE_SECRET_KEY: ${{ inputs.share-secret-key }}

    - id: judge
      name: Require an accepted verdict
      if: always() && steps.install.outputs.folder != ''
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/action/step.sh" judge
      env:
        INPUT_FOLDER: ${{ steps.install.outputs.folder }}
        INPUT_VERDICT: ${{ steps.keep.outputs.verdict }}
        INPUT_ACCEPT: ${{ inputs.accept }}
