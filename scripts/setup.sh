#!/usr/bin/env bash
# Makes .venv with the pinned versions, unless it is up to date, and prints the folder that holds its programs.
# The argument is "." or ".[dev]".
set -euo pipefail
cd "$(dirname "$0")/.."

programs() {
  if [ -d .venv/Scripts ]; then echo "$PWD/.venv/Scripts"; else echo "$PWD/.venv/bin"; fi  # Scripts on Windows
}

wanted="$(cat constraints.txt pyproject.toml | cksum) $PWD $1"
if ! grep -qsxF "$wanted" .venv/installed; then
  # Windows has no python3, or one that only opens its store.
  python="${PYTHON:-$(python3 -c '' 2>/dev/null && echo python3 || echo python)}"
  "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: set PYTHON.")'
  echo "Installing into .venv, which takes a few minutes the first time…" >&2
  if [ "$(uname)" = Linux ] && [ -z "${TORCH_INDEX_URL:-}" ]; then
    echo "PyPI's torch for Linux is a CUDA build of several GB. For a small one without CUDA, stop now and set" \
      "TORCH_INDEX_URL=https://download.pytorch.org/whl/cpu" >&2
  fi
  "$(programs)/python" -m pip --version >/dev/null 2>&1 || "$python" -m venv .venv >&2
  install=("$(programs)/python" -m pip install --quiet)
  # torch goes first and by its exact version, so that pip takes a CPU build where it is offered one.
  torch="$(grep '^torch==' constraints.txt | tr -d '\r')"
  if [ -n "${TORCH_INDEX_URL:-}" ]; then
    # That index lacks the pinned versions of torch's dependencies, which the last step brings.
    "${install[@]}" --index-url "$TORCH_INDEX_URL" --no-deps "$torch" >&2
  else
    "${install[@]}" --constraint constraints.txt "$torch" >&2
  fi
  "${install[@]}" --constraint constraints.txt --editable "$1" >&2
  echo "$wanted" >> .venv/installed
fi
programs
