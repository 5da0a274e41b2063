"""Single numbers and words as text, safe in each format."""

from __future__ import annotations

import math
import re

import numpy as np

from ridgekit._support.wording import printable


def format_number(value: float, digits: int = 4) -> str:
    """Show `digits` significant digits, and every whole digit below 1e9. NaN is a dash."""
    if type(value) is float and 0 < abs(value) < 10 ** (digits - 1) - 1:
        return f"{value:#.{digits}g}"  # which is what follows, where a decimal is shown, and much quicker
    if isinstance(value, int | np.integer):
        return str(value)
    if math.isnan(value):
        return "-"
    if math.isinf(value):
        return str(float(value))
    if value == 0:
        return "0"
    scientific = f"{value:.{digits - 1}e}"
    exponent = int(scientific.partition("e")[2])
    return f"{value:.{max(digits - 1 - exponent, 0)}f}" if -4 <= exponent < 9 else scientific


def escape_markdown(text: str) -> str:
    """Make `text` print as it stands in Markdown. An underscore inside a word needs no escape."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))
