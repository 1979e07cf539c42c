"""irace in our own R, and how that R is installed."""

import random
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from autonsga import UserError
from autonsga.algorithms.spaces import generate
from autonsga.irace import environment
from autonsga.irace.files import checked_settings, irace_files, minimum_budget
from autonsga.irace.race import Race

SHORT = {"nbIterations": 3, "minNbSurvival": 2, "maxExperiments": 150, "seed": 1}


def raced(folder, settings, space="paper"):
    """The runs that irace asks for when a configuration's ID decides its cost, and the elites."""
    folder.mkdir(exist_ok=True)
    for name, text in irace_files(generate(space), [], ["a", "b"], settings).items():
        (folder / name).write_text(text)
    asked, noise = [], random.Random(1)
    with Race(folder) as race:
        for batch in race.batches():
            asked += batch
            race.answer([abs(one.configuration - 3) + noise.random() for one in batch])
    return asked, race.elites


@pytest.mark.parametrize("settings", [{}, {"blockSize": 2, "firstTest": 2}, {"elitist": False}])
def test_the_minimum_budget_is_iraces(tmp_path, settings):
    settings = checked_settings(settings)
    with pytest.raises(UserError, match=f"at least '{minimum_budget(generate('full'), settings)}'"):
        raced(tmp_path, settings | {"maxExperiments": 10}, "full")


def test_a_race_need_not_be_elitist(tmp_path):
    _, elites = raced(tmp_path, SHORT | {"elitist": False})
    assert len(elites) >= 3 and elites[-1][0] == 3


def test_settings_that_allow_no_race_are_refused(tmp_path):
    with pytest.raises(UserError, match="no room for a race"):
        raced(tmp_path, SHORT | {"nbConfigurations": 500})


def test_neither_the_users_r_set_up_nor_the_folders_name_changes_a_race(tmp_path, monkeypatch):
    usual = raced(tmp_path / "usual", SHORT)
    monkeypatch.setenv("AUTONSGA_CACHE", str(environment.installed().parent))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("R_DEFAULT_PACKAGES", "absent")
    (tmp_path / ".Rprofile").write_text('RNGkind("Wichmann-Hill")\noptions(OutDec = ",")\nlibrary(absent)\n')
    (tmp_path / ".Renviron").write_text("R_DEFAULT_PACKAGES=absent\n")
    assert raced(tmp_path / "a\\b ~é", SHORT) == usual and (tmp_path / "a\\b ~é" / "irace.Rdata").exists()


@pytest.fixture
def server():
    """The address of a server that has nothing, and the paths that it was asked for."""
    paths = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as listening:
        threading.Thread(target=listening.serve_forever, args=[0.01]).start()
        yield f"127.0.0.1:{listening.server_port}", paths
        listening.shutdown()


# A proxy is asked for the whole address, and a server only for the path.
@pytest.mark.parametrize(
    ("condarc", "variables", "start"),
    [
        ("channel_alias: http://me:secret@{0}/alias/", {}, "/alias/conda-forge/"),
        ("channels: [defaults, 'http://{0}/t/secret/conda-forge']", {}, "/t/secret/conda-forge/"),
        ("custom_channels:\n  conda-forge: http://{0}/custom", {}, "/custom/conda-forge/"),
        ("", {"CONDA_CHANNEL_ALIAS": "http://{0}/variable"}, "/variable/conda-forge/"),
        ("channel_alias: http://{0}\nproxy_servers:\n  http: http://{0}", {}, "http://{0}/conda-forge/"),
        ("channel_alias: http://{0}", {"http_proxy": "http://{0}"}, "http://{0}/conda-forge/"),
    ],
)
def test_the_installer_follows_the_users_mirror_and_proxy(tmp_path, monkeypatch, server, condarc, variables, start):
    address, paths = server
    (tmp_path / "condarc").write_text(condarc.format(address))
    monkeypatch.setattr("autonsga.irace.mirrors.condarc_files", lambda: [tmp_path / "condarc"])
    for name in ("http_proxy", "all_proxy", "no_proxy", "conda_channel_alias", "conda_channels"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    for name, value in (variables | {"AUTONSGA_CACHE": str(tmp_path)}).items():
        monkeypatch.setenv(name, value.format(address))
    with pytest.raises(environment.NoIrace, match="could not install") as refusal:
        environment.installed()
    assert paths and all(path.startswith(start.format(address)) for path in paths)
    assert "secret" not in str(refusal.value) and "\n" not in str(refusal.value)
