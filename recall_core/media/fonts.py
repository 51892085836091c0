"""A font that has the letters of a name, in whatever script."""

import subprocess
from functools import lru_cache

from PIL import ImageFont

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

NO_LETTER = "\uffff"  # every font draws it as its box for a missing one


def legible(text: str, preferred: str, size: int) -> tuple[str, Font]:
    """Letters that no installed font has become escapes, so that two names never look alike."""
    letters = frozenset(letter for letter in text if not letter.isascii() and not letter.isspace())
    font, lacking = _best_font(letters, preferred, size)
    return "".join(ascii(letter)[1:-1] if letter in lacking else letter for letter in text), font


@lru_cache(maxsize=256)
def _best_font(letters: frozenset[str], preferred: str, size: int) -> tuple[Font, set[str]]:
    font = _font(preferred, size)
    if _lacking(font, letters) and (other := _installed_with(letters)):
        font = _font(other, size)
    return font, _lacking(font, letters)


def _lacking(font: Font, letters: frozenset[str]) -> set[str]:
    box = bytes(font.getmask(NO_LETTER))
    return {letter for letter in letters if bytes(font.getmask(letter)) == box}


def _installed_with(letters: frozenset[str]) -> str:
    codes = " ".join(f"{ord(letter):x}" for letter in letters)
    command = ["fc-match", "--format=%{file}", f"sans:charset=20-7e {codes}"]
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=5).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""


@lru_cache(maxsize=8)
def _font(file: str, size: int) -> Font:
    try:
        return ImageFont.truetype(file, size)
    except OSError:
        return ImageFont.load_default(size)
