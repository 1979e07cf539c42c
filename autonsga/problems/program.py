"""An external program as the problem, described in a TOML file."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np

from autonsga import variables
from autonsga.common import limits, reading
from autonsga.common.digest import file_digest, value_digest
from autonsga.common.durations import seconds_of
from autonsga.common.errors import UserError, refuse_unknown
from autonsga.common.naming import numbered
from autonsga.common.system import read_text
from autonsga.native.kernel import Matrix
from autonsga.problems.custom import Problem
from autonsga.problems.printed import ProgramFailedError, ResultReader
from autonsga.problems.returns import Outcomes

FORMAT = 1
PROBLEM_KEYS = ("objectives", "maximize", "constraints", "equalities", "tolerance", "noisy", "name")
KEYS = ("format", "command", "variables", "templates", "files", "results", "keep", "timeout", *PROBLEM_KEYS)
LISTED = {"category": variables.Category, "ordered": variables.Ordered}
SIZED = {"bits": variables.Bits, "permutation": variables.Permutation}
DESIGN, STDOUT, STDERR = "design.json", "stdout.txt", "stderr.txt"
PLACEHOLDER = re.compile(r"(?<!\$)\{([^{}]+)\}")
SHELL_WORDS = {"|", "||", "&&", ";", "&", "<", ">", ">>", "2>", "2>&1"}
CODE_OPTION = re.compile(r"-[a-z]*c|-e|--eval|--command", re.IGNORECASE)
INTERPRETER = re.compile(r"(ba|z|da|k|c|tc|fi)?sh|python[\d.]*|perl|ruby|node|Rscript|julia|octave(-cli)?|pwsh")


class Program:
    """Runs the command for one design, in a folder of its own and without a shell."""

    def __init__(self, settings: Mapping[str, Any], home: Path, declared: Mapping[str, variables.Variable]) -> None:
        self.variables, self.home, self.keeps_all = declared, home, _typed(settings, "keep", bool, False)
        self.timeout = seconds_of(settings["timeout"]) if "timeout" in settings else None
        names = [name for key in ("objectives", "constraints", "equalities") for name in _names(settings, key)]
        self.reader = ResultReader(names, _typed(settings, "results", dict, {}))
        _inside(self.reader.file)
        templates = _typed(settings, "templates", dict, {})
        self.templates = {
            _inside(name): read_text(home / str(source), "template") for name, source in templates.items()
        }
        self.files = [home / str(name) for name in _typed(settings, "files", list, [])]
        for path in self.files:
            if not path.exists():
                raise UserError(f"{path} does not exist. Correct it in `files`.")
        self.words = self._words(settings.get("command"))

    def _words(self, command: Any) -> list[str]:
        try:
            words = shlex.split(command) if isinstance(command, str) else command
        except ValueError:
            raise UserError("the command has a quotation mark that is not closed. Close it.") from None
        if not (isinstance(words, list) and words and all(isinstance(word, str | int | float) for word in words)):
            raise UserError('there is no command. Give one, as in command = "./solver --rate {rate}".')
        words = list(map(str, words))
        if isinstance(command, str) and (operator := next((word for word in words if word in SHELL_WORDS), None)):
            raise UserError(f"the command has '{operator}', but no shell runs it. Put such steps in a script.")
        self._check_placeholders(words)
        # The program and its script are beside the TOML file, but the command runs in the call's own folder.
        own = {DESIGN, self.reader.file, *self.templates, *(path.name for path in self.files)}
        script = next((place for place, word in enumerate(words) if place and not word.startswith("-")), 0)
        for place in {0, script}:
            if words[place] not in own and os.path.isfile(self.home / words[place]):
                words[place] = str(self.home / words[place])
        return words

    def _check_placeholders(self, words: list[str]) -> None:
        is_code = False
        for place, word in enumerate(words):
            for name in PLACEHOLDER.findall(word):
                if name not in (*self.variables, "here") and (close := get_close_matches(name, self.variables, 1)):
                    raise UserError(f"the command has {{{name}}}, which is no variable. Did you mean {{{close[0]}}}?")
                if is_code and (name == "here" or (name in self.variables and self.variables[name].labels)):
                    raise UserError(
                        f"the text of {{{name}}} would be run as code. Give it as a further word of the command, "
                        "and read it as an argument: sh -c 'solver \"$1\"' sh {name}."
                    )
            has_interpreter = any(INTERPRETER.fullmatch(Path(earlier).name) for earlier in words[:place])
            is_code = has_interpreter and bool(CODE_OPTION.fullmatch(word))

    def sources(self) -> list[str]:
        """The contents of its templates, and of the files that each call gets."""
        files = [str(file) for path in self.files for file in (path, *sorted(path.glob("**/*")))]
        return [*self.templates.values(), *(file_digest(file) or "" for file in files if os.path.isfile(file))]

    def named_files(self) -> list[str]:
        """The program, its script, and whatever else the command names outside the call's folder."""
        words = (word.replace("{here}", str(self.home)) for word in self.words)
        return [os.path.normpath(word) for word in words if os.path.isabs(word)]

    def __call__(self, design: Mapping[str, Any]) -> dict[str, Any] | None:
        with reading.used_by_program(self.named_files()), tempfile.TemporaryDirectory(prefix="autonsga-") as folder:
            try:
                return self.run(design, Path(folder))
            except ProgramFailedError:
                return None

    def run(self, design: Mapping[str, Any], folder: Path) -> dict[str, Any]:
        plain = {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in design.items()}
        texts = {"here": [str(self.home)]} | {name: _texts(value) for name, value in plain.items()}

        def filled(text: str) -> str:
            return PLACEHOLDER.sub(lambda match: " ".join(texts.get(match[1], [match[0]])), text)

        (folder / DESIGN).write_text(json.dumps(plain) + "\n", encoding="utf-8")
        for path in self.files:
            (shutil.copytree if path.is_dir() else shutil.copy)(path, folder / path.name)
        for name, template in self.templates.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(filled(template), encoding="utf-8")
        # An array that is a word by itself becomes a word for each member.
        whole = {f"{{{name}}}": members for name, members in texts.items()}
        command = [part for word in self.words for part in whole.get(word) or [filled(word)]]
        self._execute(command, folder)
        return self.reader.read(folder, STDOUT)

    def _execute(self, command: list[str], folder: Path) -> None:
        with open(folder / STDOUT, "wb") as output, open(folder / STDERR, "wb") as errors:
            try:
                process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=errors)
            except OSError as error:
                raise UserError(
                    f"cannot start {command[0]}: {error.strerror}. Check the command, and that it is executable."
                ) from None
        try:
            status = process.wait(self.timeout)
        except subprocess.TimeoutExpired:
            raise ProgramFailedError(f"timed out after {self.timeout:g} s") from None
        finally:
            if process.returncode is None:
                _end_with_descendants(process)
        if status:
            raise ProgramFailedError(
                f"exit status {status}" if status > 0 else f"killed by {signal.Signals(-status).name}"
            )


def _end_with_descendants(process: subprocess.Popen[bytes]) -> None:
    import psutil

    descendants = psutil.Process(process.pid).children(recursive=True)
    process.kill()  # first, or a script would go on to its next command
    for descendant in descendants:
        with suppress(psutil.Error):
            descendant.kill()
    process.wait()


def _texts(value: Any) -> list[str]:
    return [str(int(one) if isinstance(one, bool) else one) for one in (value if isinstance(value, list) else [value])]


class ProgramProblem(Problem):
    function: Program

    def __init__(self, path: Path) -> None:
        self._path, self._text = path.absolute(), read_text(path, "description of the program")
        try:
            settings = tomllib.loads(self._text)
            refuse_unknown("key", settings, KEYS)
            if _typed(settings, "format", int, FORMAT) > FORMAT:
                raise UserError("the format is that of a newer autonsga. Upgrade to read it.")
            if not _typed(settings, "variables", dict, {}) or "objectives" not in settings:
                raise UserError('give objectives = ["a", "b"] and, below every other key, a table [variables].')
            declared = {name: _variable(name, given) for name, given in settings["variables"].items()}
            options: dict[str, Any] = {key: settings[key] for key in PROBLEM_KEYS if key in settings}
            options.setdefault("name", path.stem)
            options |= {key: _names(settings, key) or 0 for key in ("objectives", "constraints", "equalities")}
            super().__init__(Program(settings, self._path.parent, declared), declared, **options)
        except tomllib.TOMLDecodeError as error:
            raise UserError(f"{path} is not valid TOML: {error}. Correct it.") from None
        except UserError as error:
            raise UserError(f"in {path}, {error}") from None
        settings.pop("timeout", None)  # like --timeout, it may change when a run resumes
        self._identity = value_digest((json.dumps(settings, default=str), self.function.sources()))

    def outcome_in(self, folder: Path, genes: Matrix) -> Outcomes:
        """Evaluate one design in this folder, which is left behind if that fails."""
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        (design,) = self.encoding.designs(self.decode(genes))
        with reading.used_by_program(self.function.named_files()):
            outcomes = self.read(self.function.run(design, folder))
        if not np.isfinite(outcomes.objectives).all() and not (self.for_engine(*outcomes[:2])[1] > 0).any():
            raise ProgramFailedError("NaN or infinity")
        if not self.function.keeps_all:
            shutil.rmtree(folder, ignore_errors=True)
        return outcomes

    def address(self) -> str:
        return str(self._path)

    def identity(self) -> str:
        return self._identity


def _typed(settings: Mapping[str, Any], key: str, kind: type, default: Any) -> Any:
    if not isinstance(value := settings.get(key, default), kind):
        wanted = {bool: "true or false", int: "a whole number", list: "a list", dict: "a table"}[kind]
        raise UserError(f"{key} must be {wanted}, not {value!r}.")
    return value


def _names(settings: Mapping[str, Any], key: str) -> list[str]:
    given = settings.get(key, [])
    if isinstance(given, int) and not isinstance(given, bool) and 0 <= given <= limits.VARIABLES:
        return numbered({"objectives": "f", "constraints": "g", "equalities": "h"}[key], given)
    return [given] if isinstance(given, str) else list(map(str, _typed(settings, key, list, [])))


def _inside(name: str) -> str:
    if Path(name).is_absolute() or ".." in Path(name).parts:
        raise UserError(f"'{name}' is outside the call's folder, so calls would share it. Give a plain name.")
    return name


def _variable(name: str, given: Any) -> variables.Variable:
    try:
        if name in KEYS and name != "name" and not isinstance(given, dict) and not _is_range(given):
            raise UserError("it is a key of the file. Move it above the first [table].")
        if _is_range(given):
            return variables.Real(*given)
        if not isinstance(given, dict):
            raise UserError("write [lower, upper], { category = [...] } or { ordered = [...] }.")
        refuse_unknown("key", given, ("lower", "upper", "log", "step", "integer", *LISTED, *SIZED))
        for key, kind in (LISTED | SIZED).items():
            if key in given and len(given) == 1:
                return kind(given[key])
        options = {key: value for key, value in given.items() if key in ("log", "step")}
        if not {"lower", "upper"} <= given.keys() or given.keys() & (LISTED | SIZED).keys():
            raise UserError("give lower and upper, or else one of category, ordered, bits and permutation.")
        return (variables.Integer if given.get("integer") else variables.Real)(
            given["lower"], given["upper"], **options
        )
    except UserError as error:
        raise UserError(f"for the variable {name}: {error}") from None


def _is_range(given: Any) -> bool:
    return isinstance(given, list) and len(given) == 2 and all(type(bound) in (int, float) for bound in given)
