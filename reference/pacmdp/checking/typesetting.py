"""Statements as HTML, with their formulas in MathML, which browsers typeset without scripts or downloads.

Claims are written once, in Unicode, with `_` and `^` for subscripts and superscripts.
"""

import re
from collections.abc import Iterator
from html import escape
from typing import Final

_PROSE: Final = re.compile(
    r"""[("'‘“]*(?:[A-Za-zÀ-ž][a-zÀ-ž]+(?:[-'’/.][\w.'’]+)*|[A-Z][a-z]*[A-Z][A-Za-z]+(?:-\w+)*|[A-Z]{2}-\w+"""
    r"""|[A-E]?[\d.,]+(?:['’]s|[a-z%]*)|I+|[a-z]+(?:_[a-z]+)+|`.*`)[)"'’”.,;:]*"""
)
_OPERATORS: Final = "arg|argmax|argmin|max|min|sup|inf|lim|log|ln|exp|diag|sp|kl|KL|TV|Var|Alt|Reg|EPC"
_ATOM: Final = re.compile(rf"(?:{_OPERATORS})(?![a-z])|[a-z]{{3,}}|\d+(?:[.,]\d+)*|.[\u0300-\u036f]*")
_RAISED: Final = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺ᵀᵗʲᵏⁿ", "0123456789−+Ttjkn")
_LOWERED: Final = str.maketrans("₀₁₂₃₄₅₆₇₈₉₊₋ᵢₜₙₕₛⱼₖ", "0123456789+−itnhsjk")
_CLOSERS: Final = {"(": ")", "{": "}"}


def typeset(statement: str) -> str:
    """Safe HTML. Each word is its own formula, so that lines can still break between words."""
    words = statement.split()
    return " ".join(
        escape(word.replace("`", ""))
        if _is_prose(word, words[i - 1] if i else ".", words[i + 1 : i + 2])
        else _formula(word)
        for i, word in enumerate(words)
    )


def _is_prose(word: str, before: str, after: list[str]) -> bool:
    if word == "a" or (word == "A" and before.endswith(".")):
        return bool(after) and after[0][0].isalnum() and after[0] not in ("and", "is", "in", "of", "with")
    return _PROSE.fullmatch(word) is not None


def _formula(word: str) -> str:
    body = word.rstrip(".,;:")
    return f"<math>{_row(body)}</math>{escape(word[len(body) :])}"


def _row(text: str) -> str:
    bases: list[tuple[str, dict[str, str]]] = []
    for role, content in _pieces(text):
        if role == "base":
            bases.append((content, {}))
            continue
        if not bases:
            bases.append(("<mrow></mrow>", {}))
        bases[-1][1][role] = bases[-1][1].get(role, "") + content
    return "<mrow>" + "".join(_scripted(base, scripts) for base, scripts in bases) + "</mrow>"


def _scripted(base: str, scripts: dict[str, str]) -> str:
    roles = sorted(scripts)
    tag = "m" + "".join(roles)
    return f"<{tag}>{base}{''.join(f'<mrow>{scripts[role]}</mrow>' for role in roles)}</{tag}>" if roles else base


def _pieces(text: str) -> Iterator[tuple[str, str]]:
    """("base", "sub" or "sup", MathML) for each atom."""
    at = 0
    while match := _ATOM.match(text, at):
        atom, before, at = match.group(), text[at - 1 : at], match.end()
        if atom in "_^" and at < len(text):
            script, at = _script(text, at)
            yield "sub" if atom == "_" else "sup", _row(script)
        elif atom != (raised := atom.translate(_RAISED)) or (atom == "*" and before):
            yield "sup", _element(raised.replace("*", "∗"))
        elif atom != (lowered := atom.translate(_LOWERED)) or (atom, before) == ("∞", "‖"):
            yield "sub", _element(lowered)
        else:
            yield "base", _element(atom.replace("'", "′"))


def _script(text: str, at: int) -> tuple[str, int]:
    """A bracketed group, or else one atom; and where it ends."""
    if (closer := _CLOSERS.get(text[at])) is not None:
        depth = 0
        for end in range(at, len(text)):
            depth += (text[end] == text[at]) - (text[end] == closer)
            if depth == 0:
                return text[at + 1 : end], end + 1
    match = _ATOM.match(text, at)
    assert match is not None
    return match.group(), match.end()


def _element(atom: str) -> str:
    if atom[0].isdigit():
        return f"<mn>{escape(atom)}</mn>"
    if atom in "·−+×=≤≥<>":
        return f'<mo lspace="0.08em" rspace="0.08em">{escape(atom)}</mo>'
    upright = ' mathvariant="normal"' if len(atom) == 1 and (not atom.isalpha() or atom in "ΓΔΣΩΠΘΛ") else ""
    return f"<mi{upright}>{escape(atom)}</mi>"
