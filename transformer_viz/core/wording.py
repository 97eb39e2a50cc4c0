"""Numbers as a reader expects them in a sentence."""


def counted(count: int, noun: str) -> str:
    """Such as "1 pair" or "2,000 pairs", for a noun whose plural adds an s."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def decimal(value: float, digits: int = 2) -> str:
    """With a real minus sign, and none on what rounds to zero."""
    return f"{value:z.{digits}f}".replace("-", "−")


def signed(value: float, digits: int = 2) -> str:
    """A change, such as "+0.25". One that rounds to zero has no direction."""
    return f"+{decimal(value, digits)}" if round(value, digits) > 0 else decimal(value, digits)


def percent(share: float, digits: int = 0) -> str:
    """A small share is never called nothing: it is "<1%"."""
    least = 10.0 ** -(digits + 2)
    return f"<{least:.{digits}%}" if 0 < share < least else f"{share:.{digits}%}"
