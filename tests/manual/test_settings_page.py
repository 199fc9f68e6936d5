"""docs/reference/settings.md says what the code declares, and its examples work."""

import json
import re
import shlex
from pathlib import Path

import webmagic
from webmagic.cli import main
from webmagic.config.schema import GENERAL
from webmagic.providers import built_in, registry

MANUAL = (Path(__file__).parents[2] / "docs" / "reference/settings.md").read_text(encoding="utf-8")


def table_under(heading):
    section = MANUAL.split(f"\n## {heading}\n")[1].split("\n#")[0]
    return [line for line in section.splitlines() if line.startswith("| `")]


def general_table():
    def meaning(setting):
        choices = ", ".join(f"`{choice}`" for choice in setting.choices)
        return f"{setting.help}: {choices}" if choices else setting.help

    return [
        f"| `{name}` | `{json.dumps(setting.default)}` | {meaning(setting)} |"
        for name, setting in GENERAL.items()
    ]


def provider_table():
    fields = {
        field: setting.help
        for name, provider in built_in().items()
        for field, setting in registry.declared_settings(name).items()
        if field not in {*provider.options, *provider.local_options}
    }
    return [f"| `{field}` | {meaning} |" for field, meaning in fields.items()]


def test_the_tables_match_the_declarations():
    assert table_under("All settings") == general_table()
    assert table_under("Each provider's settings") == provider_table()


def test_the_examples_work(home):
    home.mkdir()
    (config,) = re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)
    (home / "config.toml").write_text(config, encoding="utf-8")
    commands = re.findall(r"^webmagic (config .*)", MANUAL, re.MULTILINE)

    assert {main(shlex.split(command, comments=True)) for command in commands} == {0}
    assert set(webmagic.settings()["source"]) >= {"config.toml", "state.json"}
