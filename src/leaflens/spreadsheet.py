"""CSV that a spreadsheet opens as it was written."""

# Excel reads a CSV file as UTF-8 only when it starts with this mark.
BYTE_ORDER_MARK = "\ufeff"


def as_text(value: str) -> str:
    """Keep a spreadsheet from running a user's text as a formula."""
    is_formula = value.lstrip().startswith(("=", "+", "-", "@", "＝", "＋", "－", "＠"))
    return f"'{value}" if is_formula or value.startswith(("\t", "\r", "\n")) else value
