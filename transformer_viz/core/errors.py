"""The one exception that the app and the command line show as a message."""


class InputError(ValueError):
    """Something that the user can put right. The message names the cause."""


def is_out_of_memory(error: BaseException) -> bool:
    """torch has a class for it on CUDA alone. Elsewhere only its allocators' words tell."""
    words = ("out of memory", "DefaultCPUAllocator", "bad_alloc")
    return isinstance(error, MemoryError) or (
        isinstance(error, RuntimeError)
        and (type(error).__name__ == "OutOfMemoryError" or any(each in str(error) for each in words))
    )
