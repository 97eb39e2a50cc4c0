#!/usr/bin/env bash
# Sets up if need be, then runs the tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")"
programs="$(scripts/setup.sh ".[dev]")"
exec "$programs/python" -m pytest --numprocesses 2 --dist loadscope "$@"
