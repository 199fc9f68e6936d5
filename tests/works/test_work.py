"""The one record keeps the plugins' order of arguments, and the stored format."""

import inspect

import msgspec

from webmagic.providers import Hit
from webmagic.works.work import Work

PLUGINS_ORDER = (
    "url title snippet author published authors doi year venue abstract cited_by open_access_url "
    "retracted work_type volume issue pages pmid editors keywords publisher series isbn genre "
    "version withdrawn captured_at"
)


def test_a_plugin_may_give_every_field_by_position():
    order = PLUGINS_ORDER.split()
    assert list(inspect.signature(Hit).parameters)[: len(order)] == order


def test_a_row_always_stores_its_url_and_nothing_that_is_unknown():
    assert msgspec.json.encode(Hit("", "Reefs")) == b'{"url":"","title":"Reefs"}'


def test_what_a_page_says_is_stored_without_its_blanks():
    said = Work(volume="3", issue="", keywords=[]).without_blanks()
    assert msgspec.json.encode(said) == b'{"volume":"3"}'
