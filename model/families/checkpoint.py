"""Find a model's files, by folder or by hub name, and make sure that they hold nothing to execute."""

import json
from importlib.util import find_spec
from os import PathLike
from pathlib import Path

from dataset_builder.errors import TorroneError
from model.settings import DEFAULT_MODEL

_DATA_FILES = ["*.json", "*.safetensors", "*.txt", "*.jinja", "*.model"]


def require_extra(extra: str, *modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise TorroneError(f"{missing[0]} is not installed; in Torrone's folder, run: pip install '.[{extra}]'")


def find_checkpoint(name: str | PathLike[str] = DEFAULT_MODEL) -> Path:
    """The folder of a model. One on the hub is downloaded once, without its code and pickles."""
    require_extra("model", "torch", "transformers")
    folder = Path(name) if Path(name).is_dir() else _download(str(name))
    if not (folder / "config.json").is_file():
        raise TorroneError(f"{name}: it has no config.json; expected a model in the standard transformers layout")
    weights = [path.name for path in folder.glob("*.safetensors")]
    if (index := folder / "model.safetensors.index.json").is_file():
        try:
            weights = list(json.loads(index.read_bytes())["weight_map"].values())
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise TorroneError(f"{index}: not an index of weights ({error})") from error
    if not weights or not all(str(file).endswith(".safetensors") for file in weights):
        raise TorroneError(
            f"{name}: its weights are not in .safetensors files. Pickles can run code, and are not loaded"
        )
    return folder


def checkpoint_identity(folder: Path) -> str:
    """Changes when a file of the model does."""
    files = sorted(path for pattern in _DATA_FILES for path in folder.glob(pattern))
    return repr([(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files])


def _download(name: str) -> Path:
    from huggingface_hub import errors, snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=_DATA_FILES, ignore_patterns=["*/*"]))
    except errors.HFValidationError as error:
        raise TorroneError(f"{name}: no such folder, and not a hub name such as {DEFAULT_MODEL}") from error
    except errors.RepositoryNotFoundError as error:
        advice = "If it is private or gated, run `hf auth login`"
        raise TorroneError(f"{name}: no such folder, and the hub offers no such model. {advice}") from error
    # The hub's client passes on the errors of its HTTP and storage libraries, which share no base class.
    except Exception as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise TorroneError(
            f"{name}: no such folder, and it could not be downloaded ({cause}). Check the network, or run "
            f"`hf download {name} --local-dir DIR` on a machine that has one, and name that folder with -m"
        ) from error
