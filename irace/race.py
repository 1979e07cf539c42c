"""The parent's side of the launcher: irace asks for batches of runs, and gets their costs."""

import json
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from autonsga.common.errors import UserError
from autonsga.irace.environment import Interpreter, NoIrace, installed, interpreters

LOG, RESULTS = "irace.log", "irace.Rdata"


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
        with ExitStack() as stack:
            # irace cannot work under every path: it takes a backslash for a separator, for one.
            self._workplace = Path(stack.enter_context(TemporaryDirectory(prefix="irace-", ignore_cleanup_errors=True)))
            for path in self.folder.glob("*.txt"):
                shutil.copyfile(path, self._workplace / path.name)
            for interpreter in interpreters():
                if greeting := self._start(interpreter):
                    self.version, self._cleanup = greeting["version"], stack.pop_all()
                    return self
        raise NoIrace(f"R did not start ({self._last_words()}). Delete {installed()} to have it installed anew.")

    def __exit__(self, *exception: object) -> None:
        with self._cleanup:
            self._stop()
            if (self._workplace / RESULTS).exists():
                shutil.copyfile(self._workplace / RESULTS, self.folder / RESULTS)

    def _start(self, interpreter: Interpreter) -> Any:
        """The launcher's greeting, if R starts."""
        with open(self.folder / LOG, "w", encoding="utf-8") as log:
            try:
                self._child = subprocess.Popen(
                    [*interpreter.command, str(Path(__file__).with_name("launcher.py")), str(self._workplace)],
                    env=interpreter.environment | {"OPENBLAS_NUM_THREADS": "1", "TMPDIR": str(self._workplace)},
                    cwd=self._workplace,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    text=True,
                    start_new_session=True,  # Ctrl-C is ours to handle
                )
            except OSError as error:
                log.write(str(error))
                return None
        if not (greeting := self._receive()):
            self._stop()
        return greeting

    def _stop(self) -> None:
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
        if not message["elites"]:
            raise UserError("irace's settings leave no room for a race. Raise the budget, or remove some of them.")
        self.elites = [list(map(int, line.split())) for line in message["elites"]]

    def answer(self, costs: list[float]) -> None:
        with suppress(OSError):  # if irace has died, the next batch says so
            print(json.dumps(costs), file=self._child.stdin, flush=True)

    def _receive(self) -> Any:
        assert self._child.stdout
        return json.loads(self._child.stdout.readline() or "null")

    def _last_words(self) -> str:
        return " ".join((self.folder / LOG).read_text(errors="replace").split()[-25:])
