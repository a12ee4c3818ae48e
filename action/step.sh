#!/usr/bin/env bash
# -I keeps the job's PYTHONPATH, and modules in its checkout, out of the step.
exec "$RUNNER_TEMP/gapreel/venv/bin/python" -I "$GITHUB_ACTION_PATH/action/steps.py" "$1"
