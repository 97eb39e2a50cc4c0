#!/usr/bin/env bash
# Sets up if need be, then runs `transformer-viz`: the app, or whichever command is given.
set -euo pipefail
programs="$("$(dirname "$0")/scripts/setup.sh" .)"
exec "$programs/transformer-viz" "$@"
