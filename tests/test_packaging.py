import shutil
import subprocess
import sys
from zipfile import ZipFile

from conftest import ROOT


def test_the_wheel_holds_every_file_of_the_package_under_one_name(tmp_path):
    source, litter = tmp_path / "source", shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "*-tuning")
    shutil.copytree(ROOT, source, symlinks=True, ignore=litter)
    files = [path for part in ("autonsga", "components", "irace", "scenarios") for path in (source / part).rglob("*")]
    names = {path.resolve().relative_to(source.resolve()).as_posix() for path in files if path.is_file()}
    subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, source], check=True, capture_output=True)
    packed = {name for name in ZipFile(next(tmp_path.glob("*.whl"))).namelist() if ".dist-info/" not in name}
    assert packed == {f"autonsga/{name.removeprefix('autonsga/')}" for name in names}
