"""Tell which runs are seeds of one setting, and give each setting a short name."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dfst_lib.storage import run_folder as runs
from dfst_lib.storage.saved_model import SavedModel

KINDS = {"linear": "DFST", "softmax": "softmax DFST", "rnn": "RNN", "gru": "GRU"}


def trained_config(saved: SavedModel) -> runs.Config:
    """The config of the run that trained a model. For a run's `exact/`, that is the run's."""
    folder = None if saved.in_memory else saved.folder.resolve()
    if folder and folder.name == runs.EXACT and (folder.parent / runs.CONFIG).is_file():
        return runs.read_config(folder.parent)
    return saved.config


class Setting(NamedTuple):
    """All that a run was trained with, but for its seed."""

    kind: str  #: such as "GRU", or "GRU table" for what was read out of one
    values: dict[str, Any]
    chosen: list[str]  #: which of the values the user gave

    def differences(self, other: "Setting") -> list[str]:
        """The names of the values that differ; if the user gave some of them, only those."""
        names = self.values | other.values
        differing = [name for name in names if self.values.get(name) != other.values.get(name)]
        chosen = [name for name in differing if name in self.chosen + other.chosen]
        # Unless it is given, the batch is fitted to the traces, and so varies with the seed.
        return chosen or [name for name in differing if name != "batch"]


def _setting(saved: SavedModel) -> Setting | None:
    config = trained_config(saved)
    if not config["training"] or saved.folder.parent == runs.PRETRAINED:
        return None
    controller = config.get("controller", "linear")
    kind = KINDS.get(controller) or runs.class_name(controller)
    is_table = config is not saved.config
    values = {name: value for name, value in config["training"].items() if name != "seed"}
    values |= {"controller": controller, "task": config["task"], "walks": bool(config["walks"])}
    values["corrections"] = config["corrections"] if is_table else None
    always = ["controller", "task", "walks", "corrections"]
    return Setting(kind + " table" * is_table, values, config.get("chosen", []) + always)


def setting_names(models: Sequence[SavedModel]) -> list[str | None]:
    """For each model, a name that just its fellow seeds share, such as "GRU, steps 500".

    It is None for a model that is shipped, or has no record of its training.
    """
    settings = [_setting(saved) for saved in models]

    def name(setting: Setting) -> str:
        kin = [other for other in settings if other and other.kind == setting.kind]
        varied = sorted({key for one in kin for other in kin for key in one.differences(other)})
        return ", ".join([setting.kind, *(f"{key} {setting.values.get(key)}" for key in varied)])

    return [setting and name(setting) for setting in settings]
