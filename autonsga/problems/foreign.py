"""Problems that were not made with `Problem` here and now: those in a file, and pymoo's and jMetalPy's."""

import ast
from collections import Counter
from functools import lru_cache, partial
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from autonsga.common.errors import UserError, unknown
from autonsga.files.usercode import Source, execute, read_source
from autonsga.problems import jmetalpy, pymoo
from autonsga.problems.adapted import Adapted
from autonsga.problems.base import BaseProblem
from autonsga.problems.custom import Problem

LIBRARIES = {"pymoo": ("pymoo", pymoo), "jmetalpy": ("jmetal", jmetalpy)}  # the module to import, and our adapter


def from_file(path: str, name: str) -> list[BaseProblem]:
    """What `file.py:name` stands for. The name may be that of a list, or `name[3]` for one of its members."""
    source = read_source(path)
    return list(_named(execute(source), source, name))


def from_source(source: Source, name: str, objectives: int | None = None) -> BaseProblem:
    problem = _named(execute(source), source, name)[0]
    if objectives and isinstance(problem, Problem) and not problem.knows_objectives:
        problem.set_objectives(objectives)
    return problem


@lru_cache(maxsize=256)
def _named(module: ModuleType, source: Source, name: str) -> tuple[BaseProblem, ...]:
    listed, is_member, position = name.removesuffix("]").partition("[")
    if is_member:
        members = _named(module, source, listed)
        if int(position) >= len(members):
            raise UserError(f"{listed} in {source.path} has {len(members)} problems, numbered from 0.")
        return (members[int(position)],)
    names = vars(module)
    if name not in names:
        raise unknown(f"name in {source.path}", name, [key for key in names if key[0] != "_"], "Write file.py:name")
    if not isinstance(names[name], list | tuple):
        return (_located(names[name], source, name),)
    if not names[name]:
        raise UserError(f"{name} in {source.path} is an empty list. Put problems in it.")
    problems = [_located(given, source, f"{name}[{position}]") for position, given in enumerate(names[name])]
    counts = Counter(problem.name for problem in problems)
    for number, problem in enumerate(problems, 1):
        if counts[problem.name] > 1 and isinstance(problem, Problem):  # instances of one function
            problem.name += f"-{number}"
    return tuple(problems)


def _located(given: Any, source: Source, name: str) -> BaseProblem:
    problem = adapt(given)
    if isinstance(problem, Problem):
        problem = problem.copy()
        problem.origin, problem.remake = (source, name), partial(from_source, source, name)
    return problem


def adapt(given: Any) -> BaseProblem:
    if isinstance(given, BaseProblem):
        return given
    if isinstance(given, type):
        raise UserError(f"{given.__name__} is a class. Give an instance of it: problem = {given.__name__}().")
    if hasattr(given, "n_obj") and hasattr(given, "xl"):
        return pymoo.adapt(given)
    if hasattr(given, "number_of_objectives") and hasattr(given, "create_solution"):
        return jmetalpy.adapt(given)
    raise UserError(
        f"{given!r} is not a problem. Give a name, autonsga.Problem(function, bounds), or pymoo's or jMetalPy's object."
    )


@lru_cache(maxsize=256)
def from_library(library: str, text: str) -> BaseProblem:
    """What `pymoo:NAME` or `jmetalpy:NAME` stands for. Arguments may follow, as in `pymoo:dtlz2:n_var=12,n_obj=4`."""
    module, adapter = LIBRARIES[library]
    if not find_spec(module):
        raise UserError(f"{library}:{text} needs {library}. Install it with `pip install {library}`.")
    name, _, listed = (part.strip() for part in text.partition(":"))
    arguments = {}
    for pair in filter(None, listed.split(",")):
        key, _, value = pair.partition("=")
        try:
            arguments[key.strip()] = ast.literal_eval(value.strip())
        except (SyntaxError, ValueError):
            raise UserError(f"'{pair}' is not an argument. Write them as in pymoo:dtlz2:n_var=12,n_obj=4.") from None
    name, make = adapter.named(name)
    try:
        given = make(**arguments)
    except Exception as error:
        raise UserError(
            f"{library} could not make {name}: {error}. Arguments follow the name, as in pymoo:wfg1:n_var=6,n_obj=2."
        ) from None
    problem: Adapted = adapter.adapt(given)
    written = ",".join(f"{key}={value!r}" for key, value in sorted(arguments.items()))
    problem.name = f"{library}:{name}:{written}".removesuffix(":")
    problem.is_named, problem.remake = True, partial(_from_library_again, library, text)
    return problem


def _from_library_again(library: str, text: str, objectives: int | None) -> BaseProblem:
    return from_library(library, text)
