"""The permutation flow shop: an order of jobs, judged by its makespan and its total flow time."""

from pathlib import Path

import numpy as np

from autonsga.common import limits
from autonsga.common.errors import UserError
from autonsga.native.kernel import Matrix, kernel
from autonsga.native.maths import larger
from autonsga.problems.benchmarks.instance import Instance, generator
from autonsga.problems.benchmarks.patterns import matching, span, without_selection
from autonsga.problems.benchmarks.reading import Line, read_lines
from autonsga.variables import Permutation

MOST_MACHINES = 1000


def generate(sizes: dict[str, int], seed: int) -> Instance:
    """Times from 1 to 99 (Taillard, 1993)."""
    jobs = limits.whole("the flow shop's n", sizes.get("n", 20), 2, limits.VARIABLES)
    machines = limits.whole("the flow shop's machines", sizes.get("machines", 10), 1, MOST_MACHINES)
    name = f"flowshop:n={jobs},machines={machines},seed={seed}"
    return _instance(name, name, generator(seed).randint(1, 100, size=(machines, jobs)).astype(float))


def read(parts: list[str]) -> list[Instance]:
    """FILE gives each instance in it, and FILE:3 or FILE:1-5 some of them."""
    instances = []
    for part in parts:
        files, selection = without_selection(part)
        for path in matching(files):
            tables = _read_tables(path)
            wanted = span(selection) if selection else range(1, len(tables) + 1)
            if wanted[0] < 1 or wanted[-1] > len(tables):
                raise UserError(f"{path} has the instances 1 to {len(tables)}. Choose among those.")
            for number in wanted:
                suffix = f":{number}" if len(tables) > 1 else ""
                names = f"flowshop:{path.stem}{suffix}", f"flowshop:{path.absolute()}{suffix}"
                instances.append(_instance(*names, tables[number - 1]))
    return instances


def _read_tables(path: Path) -> list[Matrix]:
    """Each instance is a line that starts with its numbers of jobs and machines, and then its times."""
    everything = read_lines(path, "flow-shop file")
    lines = [line for line in everything if not line.is_label]
    if not lines:
        raise everything[-1].error("the file has no numbers. Start it with 'jobs machines', as Taillard's files do.")
    tables: list[Matrix] = []
    start = 0
    while start < len(lines):
        header = lines[start]
        if not 2 <= len(header.cells) <= 5:
            place = "the file's end or the next instance's" if tables else "the"
            raise header.error(f"expected {place} numbers of jobs and machines. Check them, and the lines of times.")
        sizes = header.numbers("the numbers of jobs and machines")
        jobs = header.size("jobs", sizes[0], 2, limits.VARIABLES)
        machines = header.size("machines", sizes[1], 1, MOST_MACHINES)
        times, used = _times(lines[start : start + 1 + max(jobs, machines)], jobs, machines)
        tables.append(times)
        start += 1 + used
    return tables


def _times(lines: list[Line], jobs: int, machines: int) -> tuple[Matrix, int]:
    """The times after a header, with a row for each machine, and how many lines they took.

    Taillard gives a line to each machine. Others give one to each job: its times, or as in the OR-Library, pairs of a
    machine and a time.
    """
    # Most lines decide the form, so that a damaged one gets the blame.
    widths = [len(line.cells) for line in lines[1 : 1 + min(jobs, machines)]]
    in_order = [str(machine) for machine in range(machines)]
    paired = machines > 1 and any(line.cells[::2] == in_order for line in lines[1:3]) and 2 * machines in widths
    by_job = paired or widths.count(machines) > widths.count(jobs)
    count, width = (jobs, 2 * machines if paired else machines) if by_job else (machines, jobs)
    what = "a job's times" if by_job else "a machine's times"
    rows = [line.numbers(what, width, least=0) for line in lines[1 : 1 + count]]
    if len(rows) < count:
        raise lines[-1].error(f"the times end after {len(rows):,} of {count:,} lines. Check that the file is whole.")
    if paired:
        for line, row in zip(lines[1:], rows, strict=False):
            if row[::2] != list(range(machines)):
                raise line.error("this job visits the machines in another order. A flow shop has one order for all.")
        return np.array(rows)[:, 1::2].T, count
    return np.array(rows).T if by_job else np.array(rows), count


def _instance(name: str, address: str, times: Matrix) -> Instance:
    jobs = Permutation(times.shape[1])
    return Instance(name, address, jobs, ["makespan", "flowtime"], evaluate, times=np.ascontiguousarray(times, float))


@kernel
def evaluate(children: Matrix, child_objectives: Matrix, times: Matrix, work: Matrix) -> None:
    jobs = children.shape[1]
    ends = work[0]  # when each place in the order leaves the latest machine
    for row in range(len(children)):
        for place in range(jobs):
            ends[place] = 0.0
        free = flowtime = 0.0
        for machine in range(len(times)):
            free = flowtime = 0.0
            for place in range(jobs):
                free = larger(free, ends[place]) + times[machine, np.uint64(np.int64(children[row, place]))]
                ends[place] = free
                flowtime += free
        child_objectives[row, 0], child_objectives[row, 1] = free, flowtime
