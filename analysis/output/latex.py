"""LaTeX tables with booktabs, which need no other package."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

from regsel.analysis.output.blocks import Paragraph, Section, Table
from regsel.analysis.output.cells import numeric_columns, printable
from regsel.analysis.output.plain import cell_texts, joined, padded, verbatim_lines

_ROWS_PER_PAGE = 36
_WRAPPED_FROM = 45  # characters in a cell
_PORTRAIT_WIDTH = 95  # characters in a row

# The two commands are equal only within a document, so one file serves both uses.
_OPENING = r"""%% Compile this file alone, or \input it into a document that loads booktabs.
\ifx\documentclass\usepackage\else
  \documentclass{article}\usepackage{booktabs}\usepackage[margin=2cm%s]{geometry}
  \begin{document}\def\regselend{\end{document}}
\fi"""
_CLOSING = r"\csname regselend\endcsname"

_MATH = {
    "·": r"\cdot", "×": r"\times", "±": r"\pm", "−": "-", "≤": r"\leq", "≥": r"\geq", "≈": r"\approx",
    "≠": r"\neq", "∞": r"\infty", "√": r"\surd", "→": r"\rightarrow", "←": r"\leftarrow", "°": r"{}^\circ",
    "•": r"\bullet", "●": r"\bullet", "■": r"\bullet", "◆": r"\diamond", "✓": r"\surd", "µ": r"\mu",
    "‖": r"\|", "÷": r"\div", "~": r"\sim", "<": "<", ">": ">", "|": "|", "ς": r"\varsigma", "ο": "o",
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", (rf"\mathrm{{{c}}}" for c in "ABEZHIKMNOPTX"), strict=True)),
    **{c: f"{{}}^{digit}" for digit, c in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}, "⁻": "{}^-",
    **{c: f"{{}}_{digit}" for digit, c in enumerate("₀₁₂₃₄₅₆₇₈₉")},
}  # fmt: skip
_TEXT = {
    **{c: "\\" + c for c in "&%$#_{}"},
    "\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "[": "{[}", "]": "{]}", "*": "{*}",  # after \\ they would be its arguments
    "–": "--", "—": "---", "…": r"\ldots{}", "‘": "`", "’": "'", "“": "``", "”": "''", "\xa0": "~",
    "€": r"\texteuro{}", "£": r"\pounds{}", "¥": r"\textyen{}", "§": r"\S{}", "‰": r"\textperthousand{}",
    "ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "Œ": r"\OE{}",
    "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}",
    **{c: rf"\rule{{3.3pt}}{{{height}pt}}" for height, c in enumerate("▁▂▃▄▅▆▇█", 1)},
    **{c: f"${command}$" for c, command in _MATH.items()},
}  # fmt: skip
_ACCENTS = {
    "\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0304": "=", "\u0306": "u", "\u0307": ".",
    "\u0308": '"', "\u030a": "r", "\u030b": "H", "\u030c": "v", "\u0323": "d", "\u0327": "c",
}  # fmt: skip


def _character(character: str) -> str | None:
    """None where pdfLaTeX has no font for it."""
    if character in _TEXT or character.isascii():
        return _TEXT.get(character, character)
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, "")):
        name = greek[2].lower().replace("lamda", "lambda")
        if "Α" <= character <= "ω":
            return f"$\\{name if greek[1] == 'SMALL' else name.title()}$"
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if not (letter.isascii() and letter.isalpha() and all(mark in _ACCENTS for mark in marks)):
        return None
    for mark in marks:
        letter = f"\\{_ACCENTS[mark]}{{{letter}}}"
    return letter


def escape(text: str) -> str:
    """Other scripts print as themselves in XeLaTeX and LuaLaTeX, and as code points in pdfLaTeX."""
    pieces = []
    characters = unicodedata.normalize("NFC", printable(text)).replace("--", "-\0-").replace("--", "-\0-")
    for unknown, run in groupby(characters, lambda character: _character(character) is None):
        word = "".join(run)
        if unknown:
            codes = " ".join(f"U+{ord(character):04X}" for character in word)
            pieces.append(rf"{{\ifdefined\Umathchar {word}\else({codes})\fi}}")
        else:
            pieces += [_character(character) or "" for character in word]
    return "".join(pieces).replace("\0", "{}")


def as_latex(sections: Sequence[Section], title: str) -> str:
    parts = [rf"\section*{{{escape(title)}}}" if title else ""]
    widest = 0
    for section in sections:
        blocks = []
        for block in section.blocks:
            if isinstance(block, Table):
                widths = [max(map(len, column)) for column in zip(*cell_texts(block), strict=True)]
                widest = max(widest, width := sum(min(each, _WRAPPED_FROM) + 3 for each in widths))
                blocks.append(_table(block, widths, small=width > _PORTRAIT_WIDTH))
            elif isinstance(block, Paragraph):
                blocks.append(_paragraph(block))
        if blocks and len(sections) > 1:
            parts.append(rf"\subsection*{{{escape(section.title)}}}")
        parts += blocks
    return joined([_OPENING % (",landscape" if widest > _PORTRAIT_WIDTH else ""), *parts, _CLOSING])


def _paragraph(paragraph: Paragraph) -> str:
    lines = [escape(line) for line in verbatim_lines(paragraph.text)]
    if paragraph.code is None:
        return "\n\n".join(lines)
    # Not verbatim, which text from a file could end.
    kept = "\\\\\n".join(r"\mbox{}" + line.replace("  ", " ~") for line in lines)
    return f"\\begin{{flushleft}}\\ttfamily\\small\n{kept}\n\\end{{flushleft}}"


def _table(table: Table, widths: Sequence[int], small: bool) -> str:
    to_right = numeric_columns(table)
    columns = "".join(
        "r" if right else "p{7cm}" if width > _WRAPPED_FROM else "l"
        for right, width in zip(to_right, widths, strict=True)
    )
    header, *rows = (" & ".join(row) + r" \\" for row in padded(cell_texts(table, escape), to_right))
    pages = []
    for start in range(0, len(rows) or 1, _ROWS_PER_PAGE):
        last = start + _ROWS_PER_PAGE >= len(rows)
        caption = escape(table.title) + (" (continued)" if start else "")
        lines = [
            r"\begin{table}[!htbp]",
            r"\centering" + (r"\footnotesize" if small else ""),
            *([rf"\caption{{{caption}}}"] if caption else []),
            rf"\begin{{tabular}}{{{columns}}}",
            *(r"\toprule", header, r"\midrule", *rows[start : start + _ROWS_PER_PAGE], r"\bottomrule"),
            r"\end{tabular}",
            *(rf"\par\smallskip{{\footnotesize {escape(note)}\par}}" for note in table.notes if last),
            r"\end{table}" + ("" if last else r"\clearpage"),
        ]
        pages.append("\n".join(lines))
    return "\n\n".join(pages)
