"""Write the two reference pages from the code: python docs/tools/reference.py"""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

import typer

import namkosh
from namkosh import analysis, corpus, workbench
from namkosh.cli.app import app
from namkosh.integrations import ray

DOCS = Path(__file__).parent.parent
INTERNAL = {"analyse", "tag_batch", "select", "fingerprint", "parse_mapping", "split_part", "warn_of_leaks", "Reading"}
"""What the reference lists is promised to keep working, and these are not."""
NOTE = "<!-- Written by docs/tools/reference.py. Edit the code, and run `make docs`. -->"


def commands(command: Any, name: str) -> Iterator[str]:
    if children := getattr(command, "commands", None):
        for child_name, child in children.items():
            yield from commands(child, f"{name} {child_name}")
        return
    yield f"## `{name}`\n\n{inspect.cleandoc(command.help)}\n\n| Argument | Meaning | Default |\n|---|---|---|"
    hints = get_type_hints(inspect.unwrap(command.callback))
    for each in command.params:
        choices = "|".join(get_args(hints[each.name])) if get_origin(hints[each.name]) is Literal else ""
        spelling = each.metavar or choices or each.name.upper()
        if each.opts[0].startswith("-"):
            spelling = ", ".join(each.opts + each.secondary_opts) + ("" if each.is_flag else f" {spelling}")
        default = "required" if each.required else "" if each.default is None or each.default is False else each.default
        yield "| " + " | ".join(str(c).replace("|", r"\|") for c in (f"`{spelling}`", each.help or "", default)) + " |"
    yield ""


def described(thing: Any, name: str) -> str:
    parameters = inspect.signature(thing).parameters.values()
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in parameters if each.name != "self"])
    shown = re.sub(r"<[^<>]* at 0x\w+>", "...", str(bare))
    return f"`{name}{shown}`\n\n{inspect.getdoc(thing) or ''}\n"


def members(module: Any) -> Iterator[str]:
    yield f"## `{module.__name__}`\n"
    for name in sorted(set(module.__all__) - INTERNAL, key=lambda name: (name[0].isupper(), name)):
        thing = getattr(module, name)
        if inspect.isfunction(thing):
            yield f"### `{name}`\n\n{described(thing, name)}"
        elif inspect.isclass(thing):
            fields = ", ".join(f"`{each}`" for each in inspect.get_annotations(thing))
            yield f"### `{name}`\n\n{inspect.getdoc(thing)}\n" + (f"\nFields: {fields}.\n" if fields else "")
            for own, method in vars(thing).items():
                if inspect.isfunction(method) and not own.startswith("_") and own not in INTERNAL and method.__doc__:
                    yield described(method, f"{name}.{own}")


def pages() -> dict[Path, str]:
    modules = namkosh, corpus, workbench, analysis, ray
    return {
        DOCS / "cli.md": "\n".join([f"# Commands\n\n{NOTE}\n", *commands(typer.main.get_command(app), "namkosh")]),
        DOCS / "api.md": "\n".join(
            [f"# Python API\n\n{NOTE}\n", *(line for each in modules for line in members(each))]
        ),
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
