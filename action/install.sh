#!/usr/bin/env bash
# Install Gapreel once for the job, and give this use of the action a folder of its own.
set -euo pipefail

venv=$RUNNER_TEMP/gapreel/venv
if [ ! -x "$venv/bin/gapreel" ]; then
    if ! "$INPUT_PYTHON" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
        echo "::error::Gapreel needs Python 3.11 or later. Name one in the input python."
        exit 1
    fi
    "$INPUT_PYTHON" -I -m venv "$venv"
    "$venv/bin/python" -I -m pip install --quiet --disable-pip-version-check \
        --constraint "$GITHUB_ACTION_PATH/.ci/constraints.txt" "$GITHUB_ACTION_PATH"
fi

use=1
while [ -e "$RUNNER_TEMP/gapreel/$use" ]; do use=$((use + 1)); done
mkdir -p "$RUNNER_TEMP/gapreel/$use/artifact"
echo "folder=$RUNNER_TEMP/gapreel/$use" >>"$GITHUB_OUTPUT"
