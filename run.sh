#!/usr/bin/env bash
# Sets up if need be, then runs `transformer-viz`: the app, or whichever command is given.
set -euo pipefail
root="$(dirname "$0")"
"$root/scripts/setup.sh" .
exec "$root/.venv/bin/transformer-viz" "$@"
