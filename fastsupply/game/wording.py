"""Numbers in sentences."""


def counted(number: object, noun: str) -> str:
    """As in "1 day" and "2.5 days". A number that is rounded or has separators comes as text."""
    return f"{number} {noun}{'s' * (str(number) != '1')}"


def days_of(number: object, what: str) -> str:
    """As in "1 day's march" and "2 days' march"."""
    return f"1 day's {what}" if str(number) == "1" else f"{number} days' {what}"
