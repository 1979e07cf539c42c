"""Lengths of time, as users write and read them."""

import re

from autonsga.common.errors import UserError

SECONDS_IN = {
    **dict.fromkeys(("", "sec", "second"), 1),
    **dict.fromkeys(("m", "min", "minute"), 60),
    **dict.fromkeys(("h", "hr", "hour"), 3600),
    **dict.fromkeys(("d", "day"), 86_400),
}


def seconds_of(given: float | str) -> float:
    text = f"{given:f}" if isinstance(given, float) else str(given).strip().lower()
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+) *([a-z]*?)s?", text)
    if not match or match[2] not in SECONDS_IN or not float(match[1]):
        raise UserError(f"'{given}' is not a time. Write it as 90s, 10m or 2h.")
    return float(match[1]) * (0.001 if text.endswith("ms") else SECONDS_IN[match[2]])


def duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 1.5 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} seconds"
