"""docs/reference/providers.md says what the providers declare."""

import json
from pathlib import Path

import pytest

from webmagic.providers import Reader, SearchProvider, built_in

MANUAL = Path(__file__).parents[2] / "docs" / "reference/providers.md"
FLAGS = {
    "sites": "site",
    "exclude": "exclude",
    "since": "since",
    "until": "until",
    "region": "region",
}
LOCAL = ("direct", "browser")
PROVIDERS = {name: provider for name, provider in built_in().items() if name not in LOCAL}


def table_under(heading):
    section = MANUAL.read_text(encoding="utf-8").split(f"\n## {heading}\n")[1].split("\n#")[0]
    return [line for line in section.splitlines() if line.startswith("| `")]


def line(name, *cells):
    return "| " + " | ".join([f"`{name}`", *map(str, cells)]) + " |"


def key(provider):
    if not provider.key_env:
        return "none"
    return f"`{provider.key_env}`" + (", optional" if provider.key_optional else "")


def search_table():
    return [
        line(
            name,
            provider.tier,
            key(provider),
            provider.max_limit,
            ", ".join(flag for option, flag in FLAGS.items() if option in provider.honours),
            f"{provider.min_interval_seconds:g} s",
            f"{provider.timeout_seconds:g} s",
        )
        for name, provider in PROVIDERS.items()
        if issubclass(provider, SearchProvider)
    ]


def reader_table():
    return [
        line(
            name,
            key(provider),
            "the page's own bytes" if provider.original_bytes else "the reader's Markdown",
            "yes" if provider.falls_back else "no",
            f"{provider.min_interval_seconds:g} s",
            f"{provider.read_timeout_seconds:g} s",
        )
        for name, provider in PROVIDERS.items()
        if issubclass(provider, Reader)
    ]


def options_table():
    def shown(value):
        return f"`{json.dumps(value)}`"

    return [
        line(
            f"{name}.{option}",
            shown(setting.default),
            " ".join([setting.help, *(f"`{choice}`" for choice in setting.choices)]),
        )
        for name, provider in PROVIDERS.items()
        for option, setting in provider.options.items()
    ]


def terms_table():
    return [line(name, provider.storage_terms) for name, provider in PROVIDERS.items()]


@pytest.mark.parametrize(
    ("heading", "declared"),
    [
        ("Search", search_table),
        ("Readers", reader_table),
        ("Vendor options", options_table),
        ("Terms on keeping results", terms_table),
    ],
)
def test_a_table_matches_the_declarations(heading, declared):
    assert table_under(heading) == declared()
