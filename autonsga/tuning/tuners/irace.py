"""Iterated racing (López-Ibáñez et al., 2016), by irace itself."""

from collections.abc import Mapping, Sequence
from typing import Any

from autonsga.algorithms.configuration import Configuration
from autonsga.algorithms.spaces import ConfigurationSpace
from autonsga.batch.runner import Runner
from autonsga.common.naming import file_name
from autonsga.common.system import write_whole
from autonsga.irace.environment import require_irace
from autonsga.irace.files import irace_files, minimum_budget, shortened
from autonsga.irace.race import Race
from autonsga.parameters.declaration import Value
from autonsga.tuning.tuners import Steps, Trial, Tuner


class IraceTuner(Tuner):
    title = "irace"

    def __init__(
        self,
        space: ConfigurationSpace,
        starts: Sequence[Mapping[str, Value]],
        problems: Sequence[str],
        seed: int,
        settings: Mapping[str, Any],
    ) -> None:
        super().__init__()
        self.space, self.starts, self.seed, self.settings = space, starts, seed, settings
        self.instances = {f"{place}-{file_name(name)}": place for place, name in enumerate(problems)}
        self.fewest_runs = minimum_budget(space, self._settings_for(0))

    def prepare(self) -> None:
        require_irace()

    def search(self, runs: int, runner: Runner) -> Steps:
        workplace = runner.folder.path / "irace"
        workplace.mkdir(exist_ok=True)
        settings = {"maxExperiments": runs, "seed": self.seed, **self._settings_for(runs)}
        for name, text in irace_files(self.space, self.starts, list(self.instances), settings).items():
            write_whole(workplace / name, text)
        known: dict[int, Configuration] = {}
        with Race(workplace) as race:
            self.title = f"irace {race.version}"
            for requests in race.batches():
                for request in requests:
                    if request.configuration not in known:
                        point = dict(pair.split("=", 1) for pair in request.values)
                        known[request.configuration] = self.space.configuration(point)
                costs = yield [
                    Trial(one.configuration, known[one.configuration], self.instances[one.instance], one.seed)
                    for one in requests
                ]
                race.answer(costs)
        self.elites = race.elites

    def _settings_for(self, runs: int) -> dict[str, Any]:
        """With little time, a race of fewer iterations and survivors is better than none."""
        candidates = [shortened(self.space, self.settings, runs)]
        candidates += [{"nbIterations": count, "minNbSurvival": count, **self.settings} for count in (5, 4, 3, 2)]
        return next((one for one in candidates if minimum_budget(self.space, one) <= runs), candidates[-1])
