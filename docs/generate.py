"""Writes the reference and the schema from the declarations: python docs/generate.py"""

from pathlib import Path

from fecli.commands import COMMANDS, load
from fecli.commands.methods import families, schema_json
from fecli.options import fields, flag

HERE = Path(__file__).parent
NOTICE = "<!-- Made by docs/generate.py from the declarations in fecli/. Run `make docs`. -->"


def option_row(field):
    names = ", ".join(f"`{name}`" for name in [field.short, flag(field.key)] if name)
    default = field.default
    if isinstance(default, list):
        default = ",".join(map(str, default))
    elif isinstance(default, bool):
        default = "on" if default else "off"
    shown = "needed" if field.required else "" if default in (None, "", {}) else f"`{default}`"
    choices = ", ".join(f"`{choice}`" for choice in field.choices)
    meaning = field.description + (f" Choices: {choices}." if choices else "")
    return f"| {names} | {shown} | {meaning.replace('|', '&#124;')} |"


def option_table(declared):
    rows = [option_row(field) for field in declared]
    return (
        "\n".join(["| option | default | meaning |", "| --- | --- | --- |", *rows]) if rows else ""
    )


def page(blocks):
    return "\n\n".join(filter(None, [NOTICE, *blocks])) + "\n"


def methods_page():
    blocks = [
        "# Methods",
        "Choose a method with `-m`. Every example runs in `sample_data/`. "
        "[commands.md](commands.md) has the options that all methods share, and `-c` chooses "
        "the columns as [pipelines.md](pipelines.md#choosing-columns) describes.",
    ]
    for name, family in families().items():
        links = [f"[{each.tag()}](#{name}-{each.tag()})" for each in family.methods]
        default = f" The default is `{family.methods[0].tag()}`." if family.has_default else ""
        blocks += [f"## {name}", COMMANDS[name] + default, " · ".join(links)]
        for method in family.methods:
            blocks += [
                f"### {name} {method.tag()}",
                method.term and f"Chinese term: {method.term}",
                method.help(),
                option_table(each for key, each in fields(method).items() if key != "columns"),
                f"    fecli {name} -m {method.tag()} {method.example}",
            ]
    return page(blocks)


def commands_page():
    commands = [load(name) for name in COMMANDS]
    users = {}
    for command in commands:
        for group in command.groups:
            users.setdefault(group, []).append(command.name)
    shared = {group: names for group, names in users.items() if len(names) > 2}
    blocks = [
        "# Commands",
        "The long flags below, `--config` aside, are also YAML keys. Every command also takes "
        "`-q`, which hides warnings, and `-v`, which shows the summary even when standard error is "
        "not a terminal. [methods.md](methods.md) has the methods and their options.",
    ]
    for command in commands:
        own = fields(*(group for group in command.groups if group not in shared))
        blocks += [
            f"## fecli {command.name} {command.arguments}",
            COMMANDS[command.name],
            command.details,
            f"    {command.example}",
            option_table(own.values()),
        ]
    blocks.append("## Shared options")
    for group, names in shared.items():
        blocks += [
            f"For {', '.join(f'`{n}`' for n in names)}:",
            option_table(fields(group).values()),
        ]
    return page(blocks)


def generated():
    return {
        HERE / "methods.md": methods_page(),
        HERE / "commands.md": commands_page(),
        HERE / "pipeline.schema.json": schema_json().decode(),
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
