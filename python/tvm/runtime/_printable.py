def printable(text: str) -> str:
    """The text with its control characters escaped, so that a name cannot drive the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
