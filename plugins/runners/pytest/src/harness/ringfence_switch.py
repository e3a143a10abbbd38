"""Gives every module `__mutant__(number)`, which says whether that mutant is on."""

import builtins
import os

FOLDER = os.path.dirname(__file__)
# Taken now, since a test may replace the file system's functions.
LOG = os.open(os.path.join(FOLDER, "log"), os.O_WRONLY | os.O_APPEND | os.O_CREAT)
write, getpid = os.write, os.getpid


class Switch:
    def __init__(self) -> None:
        # None: places are noted as they are reached. 0: no mutant is on.
        self.active: int | None = None
        self.seen: set[int] = set()
        # The process whose driver looks after what it sees. Any other writes to the log.
        self.driven = 0

    def is_on(self, number: int) -> bool:
        if self.active is not None:
            return number == self.active
        if number not in self.seen:
            self.seen.add(number)
            if getpid() != self.driven:
                self.log("reached", number)
        return False

    def log(self, word: str, about: object) -> None:
        write(LOG, f"{word} {about}\n".encode())


SWITCH = Switch()
vars(builtins)["__mutant__"] = SWITCH.is_on
