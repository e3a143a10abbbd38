"""Reports the words that mark unfinished work."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ringfence import Check, File, Finding, Rule

TODO = Rule("todo", "Reports a word that marks unfinished work. Finish it, or file an issue.")


@dataclass
class Settings:
    words: list[str] = field(default_factory=lambda: ["TODO"])


def judge(settings: Settings, file: File) -> Iterator[Finding]:
    for word in settings.words:
        for span in file.find(word):
            yield Finding(TODO, f"`{word}` marks unfinished work", span)


CHECK = Check("Finds unfinished work.", [TODO], Settings, judge)
