#!/usr/bin/env bash
# Makes .venv with the pinned versions, unless it is up to date. The argument is "." or ".[dev]".
set -euo pipefail
cd "$(dirname "$0")/.."

wanted="$(cat constraints.txt pyproject.toml | cksum) $PWD $1"
if ! grep -qsxF "$wanted" .venv/installed; then
  python="${PYTHON:-python3}"
  "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: set PYTHON.")'
  echo "Installing into .venv, which takes a few minutes the first time…" >&2
  [ -x .venv/bin/pip ] || "$python" -m venv .venv
  # torch goes first and by its exact version, so that pip takes a CPU build where it is offered one.
  .venv/bin/pip install --quiet --constraint constraints.txt "$(grep '^torch==' constraints.txt)" >&2
  .venv/bin/pip install --quiet --constraint constraints.txt --editable "$1" >&2
  echo "$wanted" >> .venv/installed
fi
