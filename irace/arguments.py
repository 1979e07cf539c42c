"""The arguments that irace gives a target runner, of which a line of an instance file is a part."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from autonsga.common import limits
from autonsga.common.errors import UserError
from autonsga.files.flags import pairs
from autonsga.problems.names import anchored, names_files

OPTIONS = (
    *("--problem", "--seed", "--evaluations", "--config", "--plugin", "--directory"),
    *("--indicator", "--anytime", "--reference-front", "--scale", "--points", "--print-time"),
)
JMETAL = {
    "--problemname": "--problem",
    "--referencefront": "--reference-front",
    "--referencefrontfilename": "--reference-front",
    "--randomgeneratorseed": "--seed",
    "--maximumnumberofevaluations": "--evaluations",
}
JMETAL_FRONTS = Path("resources", "referenceFrontsCSV")
NUMBER = re.compile(r"\d+\.?\d*(e[+-]?\d+)?")


class Arguments(NamedTuple):
    """irace pastes instances into a shell, so `autonsga scenario` percent-encodes their paths."""

    options: dict[str, str]  # the runner's own
    flags: dict[str, str]  # the algorithm's
    plugins: list[str]
    bound: float | None

    def whole(self, option: str, default: int, least: int, most: int) -> int:
        text = self.options.get(option, str(default))
        return limits.whole(option, int(text) if text.isascii() and text.isdigit() else text, least, most)

    def switch(self, option: str) -> bool:
        if (answer := self.options.get(option, "no").lower()) not in ("yes", "no"):
            raise UserError(f"{option} must be yes or no, not '{answer}'.")
        return answer == "yes"

    def problem(self) -> str:
        """Its name, less the folder that irace puts before every instance, unless that leads to its files."""
        name = unquote(self.options["--problem"])
        start = name.partition(":")[0].rfind("/") + 1
        return anchored(name[start:], Path(name[:start])) if names_files(name[start:]) else name.rpartition("/")[2]

    def front(self, folders: Sequence[Path]) -> Path | None:
        """The reference front in one of these folders, or else among jMetal's resources in or above them."""
        resources = (folder / above / JMETAL_FRONTS for folder in folders for above in (".", "..", "../.."))
        paths = (folder / self.options["--reference-front"] for folder in (*folders, *resources))
        return next((path for path in paths if os.path.exists(path)), None)


def split(line: str) -> list[str]:
    """The words that a shell would make of a line."""
    try:
        return shlex.split(line) if re.search("[\"']", line) else line.split()
    except ValueError:
        raise UserError("a quotation is not closed.") from None


def parse_arguments(words: Sequence[str], leading: Sequence[str]) -> Arguments:
    """`leading` names the words before the first flag. The bound follows the instance, and so any flags in that."""
    first_flag = next((place for place, word in enumerate(words) if word.startswith("--")), len(words))
    count = min(first_flag, len(leading))
    options = {name: word for name, word in zip(leading[:count], words, strict=False) if name in OPTIONS}
    rest, bound, awaits_value = [], None, False
    for word in words[count:]:
        if bound is None and not awaits_value and NUMBER.fullmatch(word):
            bound = float(word)
        else:
            rest.append(word)
        awaits_value = word.startswith("--") and "=" not in word
    flags, plugins = {}, []
    for flag, value in pairs(rest):
        option = JMETAL.get(flag.lower(), flag)
        if option == "--plugin":
            plugins.append(unquote(value))
        elif option in OPTIONS:
            options[option] = value
        else:
            flags[flag] = value
    return Arguments(options, flags, plugins, bound)
