"""Type variables in rule files, as in `type T = u8 u16` and `type W = wide(T)`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

from eqsat.errors import SourceError
from eqsat.terms.types import Type
from eqsat.terms.widths import SPELLINGS, shaped

_DERIVATIONS: dict[str, Callable[[Type], Type | None]] = {
    "wide": lambda type_: shaped(type_.bits * 2, type_.signed),
    "narrow": lambda type_: shaped(type_.bits // 2, type_.signed),
    "signed": lambda type_: shaped(type_.bits, True),
    "unsigned": lambda type_: shaped(type_.bits, False),
}
_DERIVED = re.compile(r"(\w+)\s*\(\s*(\w+)\s*\)")
_NAME = re.compile(r"(?<![\w.$])[\w$][\w.$]*")


class TypeVariables:
    def __init__(self) -> None:
        # For each variable: the free variable that it depends on, and its type for each choice of that one.
        self._known: dict[str, tuple[str, dict[Type, Type]]] = {}

    def declare(self, line: re.Match[str]) -> None:
        name, choices = line.groups()
        if derived := _DERIVED.fullmatch(choices):
            how, source = derived.groups()
            if how not in _DERIVATIONS or source not in self._known:
                message = f"expected one of {', '.join(_DERIVATIONS)}, over an earlier type variable"
                raise SourceError(message, line.string, line.start(2))
            free, types = self._known[source]
            self._known[name] = free, {k: t for k, old in types.items() if (t := _DERIVATIONS[how](old))}
            return
        for word in re.finditer(r"[^\s,]+", choices):
            if word[0] not in SPELLINGS:
                message = "expected a fixed-width type, such as u8"
                raise SourceError(message, line.string, line.start(2) + word.start())
        listed = [SPELLINGS[word] for word in choices.replace(",", " ").split()]
        self._known[name] = f"{name} {len(self._known)} {choices}", dict(zip(listed, listed, strict=True))

    def instances(self, line: str) -> Iterator[str]:
        """The rule at each choice of types for which all that it names exist, with the choice in its name."""
        name, colon, body = line.partition(":")
        used = {word: self._known[word] for word in _NAME.findall(body) if word in self._known}
        if not used:
            yield line
            return
        choices: dict[str, list[Type]] = {}
        for free, types in used.values():
            choices[free] = [type_ for type_ in choices.get(free, types) if type_ in types]
        for picked in product(*choices.values()):
            chosen = dict(zip(choices, picked, strict=True))
            spelled = {word: types[chosen[free]].name for word, (free, types) in used.items()}
            suffix = ",".join(type_.name for type_ in picked)
            yield f"{name.rstrip()}[{suffix}]{colon}{_NAME.sub(partial(_spelled, spelled), body)}"


def _spelled(types: dict[str, str], word: re.Match[str]) -> str:
    return types.get(word[0], word[0])
