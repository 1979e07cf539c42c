"""Drives irace through rpy2, as a child process that needs nothing else but the standard library.

It writes one JSON message on each line: {"version": "..."}, then {"runs": [...]} for each batch, which the
parent answers with the costs, and at last {"elites": [...]} or {"error": "..."}. R in the parent's own process would
swallow its exceptions and Ctrl-C.
"""

import json
import os
import queue
import shutil
import sys
import threading
from pathlib import Path
from typing import Any


def main() -> None:
    to_parent = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # all that R prints goes to the log
    answers: queue.Queue[str] = queue.Queue()

    def abandon() -> None:
        """The parent is gone, and cannot remove the temporary folder that it made for R."""
        shutil.rmtree(sys.argv[1], ignore_errors=True)
        os._exit(1)

    def send(message: Any) -> None:
        try:
            print(json.dumps(message), file=to_parent, flush=True)
        except OSError:
            abandon()

    def listen() -> None:
        for line in os.fdopen(os.dup(0)):
            answers.put(line)
        abandon()

    threading.Thread(target=listen, daemon=True).start()

    from rpy2 import rinterface

    rinterface.initr(interactive=False)  # or a failed assertion in irace would wait at a prompt for ever

    @rinterface.rternalize
    def ask_parent(runs: Any) -> Any:
        send({"runs": list(runs)})
        return rinterface.FloatSexpVector(json.loads(answers.get()))

    rinterface.globalenv["ask_parent"] = ask_parent
    for name in ("mend.R", "race.R"):
        rinterface.evalr(Path(__file__).with_name(name).read_text(encoding="utf-8"))
    send({"version": rinterface.evalr('format(packageVersion("irace"))')[0]})
    try:
        outcome: dict[str, Any] = {"elites": list(rinterface.evalr("race()"))}
    except rinterface.embedded.RRuntimeError as error:
        outcome = {"error": str(error)}
    sys.stdout.flush()
    send(outcome)
    os._exit(0)


if __name__ == "__main__":
    main()
