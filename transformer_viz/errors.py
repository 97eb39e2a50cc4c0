"""The one exception that the app and the command line show as a message."""


class InputError(ValueError):
    """Something that the user can put right. The message names the cause."""
