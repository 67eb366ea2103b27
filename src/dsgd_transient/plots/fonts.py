"""Installed fonts: the one a user asks for, and one that has the characters of a user's names."""

from contextlib import suppress
from difflib import get_close_matches
from functools import cache

from matplotlib import font_manager
from matplotlib.text import Text

from dsgd_transient.errors import InputError

MANAGER = font_manager.fontManager


@cache
def installed_fonts() -> list[font_manager.FontEntry]:
    """Matplotlib's own list is cached on disk, and misses the fonts that were installed since."""
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in MANAGER.ttflist}:
        with suppress(OSError, RuntimeError):  # Matplotlib skips the fonts it cannot draw, such as bitmaps.
            MANAGER.addfont(path)
    # The last resort has every character, each as a box.
    fonts = (font for font in MANAGER.ttflist if not font.name.startswith("Last Resort"))
    return sorted(fonts, key=lambda font: ("Sans" not in font.name, "Mono" in font.name, font.name))


def require_font(name: str) -> None:
    names = sorted({font.name for font in installed_fonts()})
    if name not in [*names, "serif", "sans-serif", "monospace"]:
        nearest = get_close_matches(name, names, 3, cutoff=0)
        raise InputError(f"the font {name!r} is not installed. Install it, or use serif, {', '.join(nearest)}")


def missing(path: str, characters: str) -> bool:
    font = font_manager.get_font(path)
    return any(not font.get_char_index(ord(character)) for character in characters if character.isprintable())


@cache
def font_with(characters: str) -> str | None:
    for font in installed_fonts():
        with suppress(OSError):  # It was removed after Matplotlib listed it.
            if not missing(font.fname, characters):
                return font.name
    return None


def cover(text: Text) -> None:
    """Switch to an installed font that has all of the text's characters, if its own has not."""
    words = text.get_text()
    if words.isascii() or not missing(font_manager.findfont(text.get_fontproperties()), words):
        return
    if font := font_with("".join(sorted(set(words)))):
        # It goes first, since a text with mathematics in it uses its first font alone.
        text.set_fontfamily([font, *text.get_fontfamily()])
