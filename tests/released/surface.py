"""How `surface.json` describes a callable and a command."""

import inspect

import typer

from dfst_lib.cli import app


def parameters_of(value):
    """As in ["a", "b=", "*", "c=", "**more"], where `=` marks a default; None for no callable."""
    is_function = inspect.isfunction(inspect.unwrap(value)) or inspect.ismethod(value)
    if not is_function and (not inspect.isclass(value) or issubclass(value, BaseException)):
        return None
    words = []
    for p in inspect.signature(value).parameters.values():
        if p.kind == p.KEYWORD_ONLY and not any(word.startswith("*") for word in words):
            words.append("*")
        stars = {p.VAR_POSITIONAL: "*", p.VAR_KEYWORD: "**"}.get(p.kind, "")
        words.append(stars + p.name + "=" * (p.default is not p.empty))
    return words


def commands(group=None, prefix=""):
    """Each command's arguments, in order, and its flags."""
    found = {}
    for name, command in (group or typer.main.get_command(app)).commands.items():
        if hasattr(command, "commands"):
            found |= commands(command, f"{name} ")
        else:
            found[prefix + name] = [
                word if word.startswith("-") else "ARGUMENT"
                for p in command.params
                for word in (*p.opts, *p.secondary_opts)
            ]
    return found
