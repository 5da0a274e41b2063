"""From the words of a command line to lists, numbers and rules."""

import re
from collections.abc import Iterable


def split_list(words: Iterable[str]) -> list[str]:
    """The items of a list given with spaces or commas. A comma inside brackets belongs to its item."""
    items = []
    for word in words:
        depth = start = 0
        for position, character in enumerate(word):
            depth += (character == "(") - (character == ")")
            if character == "," and depth == 0:
                items.append(word[start:position])
                start = position + 1
        items.append(word[start:])
    return [item.strip() for item in items if item.strip()]


def number_or_text(word: str) -> int | float | str:
    """The number that a word spells, or else the word."""
    try:
        return int(word) if re.fullmatch(r"-?[0-9]{1,18}", word) else float(word)
    except ValueError:
        return word


def split_label(item: str) -> tuple[str | None, str]:
    """LABEL=RULE in its two parts. A formula that binds a name and goes on to use it has no label."""
    label, equals, rule = (part.strip() for part in item.partition("="))
    if not (equals and label.isidentifier()) or re.search(rf";.*\b{label}\b", rule, re.DOTALL):
        return None, item
    return label, rule


def read_rules(words: list[str] | None) -> dict[str, int | float | str] | None:
    """The rules of --rules by label, or None for the command's default."""
    if words is None:
        return None
    rules = {}
    for label, rule in map(split_label, split_list(words)):
        if (label or rule) in rules:
            raise ValueError(f"--rules lists {label or rule!r} twice")
        rules[label or rule] = number_or_text(rule)
    return rules
