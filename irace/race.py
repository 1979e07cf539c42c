"""The parent's side of the launcher: irace asks for batches of runs, and gets their costs."""

import json
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from autonsga.common.errors import UserError
from autonsga.irace.environment import BY_HAND, interpreters

LOG = "irace.log"


class Request(NamedTuple):
    configuration: int  # irace's ID
    instance: str
    seed: int
    values: list[str]  # name=value


class Race:
    """irace at work on the scenario.txt in `folder`. Use it in a `with`, which ends the child process."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.elites: list[list[int]] = []  # for each iteration, the best first

    def __enter__(self) -> "Race":
        for interpreter in interpreters():
            with open(self.folder / LOG, "wb") as log:
                self._child = subprocess.Popen(
                    [*interpreter.command, str(Path(__file__).with_name("launcher.py"))],
                    env=interpreter.environment | {"OPENBLAS_NUM_THREADS": "1"},
                    cwd=self.folder,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    text=True,
                    start_new_session=True,  # Ctrl-C is ours to handle
                )
            if greeting := self._receive():
                self.version = greeting["version"]
                return self
            self.__exit__()
        raise UserError(f"R did not start ({self._last_words()}). {BY_HAND}")

    def __exit__(self, *exception: object) -> None:
        self._child.kill()
        with suppress(OSError):  # an answer may still wait in the pipe
            self._child.__exit__(None, None, None)

    def batches(self) -> Iterator[list[Request]]:
        """Call `answer` after each batch."""
        while "runs" in (message := self._receive() or {"error": self._last_words()}):
            rows = (line.split("\t") for line in message["runs"])
            yield [Request(int(row[0]), row[1], int(row[2]), row[3:]) for row in rows]
        if "error" in message:
            reason = re.sub(r"^.*(== irace ==|Error[^:]*:)", "", " ".join(message["error"].split())).strip()
            raise UserError(f"irace stopped: {reason}")
        self.elites = [list(map(int, line.split())) for line in message["elites"]]

    def answer(self, costs: list[float]) -> None:
        with suppress(OSError):  # if irace has died, the next batch says so
            print(json.dumps(costs), file=self._child.stdin, flush=True)

    def _receive(self) -> Any:
        assert self._child.stdout
        return json.loads(self._child.stdout.readline() or "null")

    def _last_words(self) -> str:
        return " ".join((self.folder / LOG).read_text(errors="replace").split()[-25:])
