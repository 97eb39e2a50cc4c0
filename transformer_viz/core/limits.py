"""Sizes past which input is refused, before anything is allocated for it."""

MAX_TOKENS = 512
MAX_APP_TOKENS = 160  # a trace grows with the square of the length, and visitors share one server
MAX_LINE_BYTES = 64 * 1024
MAX_UPLOAD_BYTES = 2 * 1024 * 1024
MAX_COLUMNS = 1024
MAX_UNPACKED_BYTES = 10 * MAX_UPLOAD_BYTES  # of an uploaded table's rows and cells
MAX_UNPACKING = 1000  # any other table may unpack to that, or to this many times its size
MAX_BEAM = 64
MAX_SERVERS = 64
MAX_LAYERS = 128
MAX_POSITIONS = 8192
MAX_PARAMETERS = 1_500_000_000
MAX_OPENED_PARAMETERS = 2_100_000_000  # of a Hugging Face model, which is run but never trained
MAX_LABELS = 50_000

_LARGE = 10**18  # where a large value costs nothing, and need only fit 64 bits

# The lowest and highest value of every numeric setting, and of the options of `twins`.
BOUNDS: dict[str, tuple[float, float]] = {
    # The model
    "vocab_size": (3, 10**8),
    "encoder_layers": (1, MAX_LAYERS),
    "decoder_layers": (1, MAX_LAYERS),
    "d_model": (2, 65_536),
    "d_ff": (2, 65_536),
    "heads": (1, 4096),
    "d_k": (1, 4096),
    "d_v": (1, 4096),
    "dropout": (0, 0.9),
    "max_positions": (2, MAX_POSITIONS),
    # The data
    "max_tokens": (2, MAX_POSITIONS),
    "casual_share": (0, 1),
    # The recipe
    "steps": (1, 10**12),
    "seed": (0, 2**31),
    "batch_tokens": (1, 10**9),
    "warmup": (1, _LARGE),
    "lr_factor": (0, 1e30),  # the rate must fit single precision
    "cooldown": (0, 1),
    "label_smoothing": (0, 1),
    "sampled_pieces": (0, 10**8),
    "clip_norm": (0, 1e30),
    "weight_decay": (0, 1),
    "average_last": (1, 10_000),
    "average_every": (1, _LARGE),
    # Running it
    "accumulate": (1, 10_000),
    "max_seconds": (0, _LARGE),
    "log_every": (1, _LARGE),
    "valid_every": (1, _LARGE),
    "valid_pairs": (1, _LARGE),
    "save_every": (1, _LARGE),
    "snapshots": (0, 100_000),
    "--seeds": (1, 1000),
    "--jobs": (1, 256),
}
