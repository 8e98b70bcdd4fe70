"""Small pieces of text for people."""


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def printable(text: str) -> str:
    """With a `?` for whatever a terminal would act on, or XML refuse."""
    return "".join(sign if sign.isprintable() else "?" for sign in text)


def escaped(text: str) -> str:
    """Likewise, with escapes that tell which character it was."""
    return "".join(sign if sign.isprintable() else ascii(sign)[1:-1] for sign in text)
