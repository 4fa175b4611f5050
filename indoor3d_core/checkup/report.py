"""A check-up as plain text. Names come from outside, so nothing in them is interpreted."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # a broken installation is reported too, and this import may be what it breaks
    from indoor3d_core.checkup.examination import Examination

_LABEL_WIDTH = 13


def print_section(title: str, facts: Mapping[str, str], problems: Iterable[str], notes: Iterable[str] = ()) -> None:
    print(_printable(title))
    for label, text in (*facts.items(), *(("note", each) for each in notes), *(("PROBLEM", each) for each in problems)):
        _print_wrapped(text, f"  {label:{_LABEL_WIDTH}}")
    print(flush=True)


def print_examination(found: "Examination") -> None:
    if found.topics:
        print("Topics")
        for name, text in found.topics.items():
            print(f"  {_printable(name)}")
            _print_wrapped(text, " " * 6)
        print()
    for camera in found.cameras:
        print_section(f"Camera {camera.name}", camera.facts, camera.problems, camera.notes)
    if found.problems:
        print_section("Input", {}, found.problems)


def print_lines(title: str, lines: Iterable[str]) -> None:
    """Commands are never wrapped, so that they can be copied."""
    print(title, *(f"  {_printable(line)}" for line in lines), sep="\n")


def _print_wrapped(text: str, label: str) -> None:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    wrapper = textwrap.TextWrapper(width, label, " " * len(label), break_long_words=False, break_on_hyphens=False)
    print(wrapper.fill(_printable(text)))


def _printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
