"""Sizes past which input is refused, before anything is allocated for it."""

MAX_TOKENS = 512
MAX_APP_TOKENS = 160  # a trace grows with the square of the length, and visitors share one server
MAX_LINE_BYTES = 64 * 1024
MAX_UPLOAD_BYTES = 2 * 1024 * 1024
MAX_BEAM = 64
MAX_LAYERS = 128
MAX_POSITIONS = 8192
MAX_PARAMETERS = 1_500_000_000
