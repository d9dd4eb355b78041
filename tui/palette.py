"""Colours that read on light and dark terminals alike, and plain stand-ins for the special characters."""

BLUE, ORANGE, GREEN, PURPLE, RED, TEAL, GREY = 32, 166, 34, 133, 160, 30, 244
SERIES_COLOURS = (BLUE, GREEN, PURPLE, TEAL, RED, 136)

ACCENT = f"color({BLUE})"
EMPHASIS = f"color({ORANGE})"
MUTED = f"color({GREY})"
ALARM = f"bold color({RED})"

# One character for one, so that nothing moves.
_STAND_INS = {
    "+": "┌┐└┘╭╮╰╯├┤┬┴┼±", "-": "─━—–−", "|": "│┃▏▕", "#": "█■◆▇▆", "=": "▅▄▃≈", "_": "▂▁", ":": "░▒▓",
    "*": "•·●×", "o": "○◇□", "~": "…∞", ">": "▸→≥", "<": "◂←≤", "^": "▲↑", "v": "▼↓√", "'": "‘’", '"': "“”",
    "1": "¹", "2": "²", "3": "³", "0": "₀", "L": "λ", "s": "σ", "b": "β", "a": "α", "g": "γ", "D": "Δ",
    "X": "χ", "r": "ρ", "m": "μ", "S": "Σ", "k": "κ", "y": "ŷ",
}  # fmt: skip
TO_ASCII = str.maketrans({special: plain for plain, specials in _STAND_INS.items() for special in specials})
