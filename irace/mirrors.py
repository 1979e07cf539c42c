"""The way to conda-forge that the user has set up for conda, mamba or pixi: a mirror, a proxy and certificates."""

import json
import os
from pathlib import Path
from typing import Any

import rattler
import yaml

from autonsga.common.errors import UserError
from autonsga.common.system import read_text

CHANNEL = "conda-forge"
PROXIES = {"http": "proxy-config.http", "https": "proxy-config.https"}


def condarc_files() -> list[Path]:
    """Where conda and mamba look, each file overriding those before it."""
    home = Path.home()
    folders = [Path("/etc/conda"), *_paths("CONDA_ROOT", "MAMBA_ROOT_PREFIX")]
    folders += [program.parent.parent for program in _paths("CONDA_EXE")]
    folders += [home / ".config" / "conda", *(base / "conda" for base in _paths("XDG_CONFIG_HOME"))]
    folders += [home / ".conda", home, *_paths("CONDA_PREFIX")]
    files = [folder / name for folder in folders for name in (".condarc", "condarc", ".mambarc")]
    return [path for path in (*files, *_paths("CONDARC", "MAMBARC")) if os.path.isfile(path)]


def _paths(*variables: str) -> list[Path]:
    return [Path(os.environ[name]) for name in variables if os.environ.get(name)]


def conda_settings() -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for path in condarc_files():
        try:
            settings |= yaml.safe_load(os.path.expandvars(read_text(path, "conda configuration"))) or {}
        except (yaml.YAMLError, TypeError, ValueError):
            raise UserError(f"{path} is not a valid conda configuration") from None
    for key in ("channel_alias", "channels", "ssl_verify"):
        if value := os.environ.get(f"CONDA_{key.upper()}") or os.environ.get(f"MAMBA_{key.upper()}"):
            settings[key] = value.split(",") if key == "channels" else value
    return settings


def channel(settings: dict[str, Any]) -> str:
    """conda-forge's name, or the address of its mirror."""
    if mirrors := (settings.get("mirrored_channels") or {}).get(CHANNEL):
        return str(mirrors[0])
    if base := (settings.get("custom_channels") or {}).get(CHANNEL):
        return f"{base.rstrip('/')}/{CHANNEL}"
    for address in (*(settings.get("channels") or ()), *(settings.get("default_channels") or ())):
        if "://" in address and CHANNEL in address.rstrip("/").rpartition("/")[2]:
            return str(address)
    if base := settings.get("channel_alias"):
        return f"{base.rstrip('/')}/{CHANNEL}"
    return CHANNEL


def client(settings: dict[str, Any]) -> rattler.Client:
    """It also follows pixi's mirrors, and variables such as HTTPS_PROXY."""
    config = rattler.Config.load_from_default_locations("pixi")
    for scheme, address in (settings.get("proxy_servers") or {}).items():
        if scheme in PROXIES:
            config.set(PROXIES[scheme], json.dumps(address if "://" in address else f"http://{address}"))
    verify = str(settings.get("ssl_verify", True))
    if verify.lower() in ("false", "no", "off", "0"):
        config.set("tls-no-verify", "true")
    elif os.path.isfile(verify):
        os.environ.setdefault("SSL_CERT_FILE", verify)  # rattler has no other way to take a certificate
    return rattler.Client.from_config(config)
