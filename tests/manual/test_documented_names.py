"""A program that follows the manual of release 0.3.0 finds every name that it uses."""

import inspect
from inspect import Parameter

import pytest

import webmagic
from webmagic import providers

# Parameters before `*` may be passed by position, and those with `=` may be left out.
FUNCTIONS = {
    "search": (
        "queries * provider= limit= sites= exclude= since= region= refresh= repin= keep_going="
    ),
    "fetch": "urls * provider= at= refresh= repin=",
    "load": "hash",
    "open": "url_or_hash",
    "tables": "url_or_hash",
    "read_page": "html url=",
    "usage": "",
    "log": "",
    "archive": "path= * offline=",
    "verify": "",
    "changes": "frame",
    "dedupe": "frame",
    "passages": "frame text * limit=",
    "quote": "hash text",
    "cite": "frame path",
    "search_log": "frame=",
    "timeline": "frame",
    "settings": "",
    "configure": "mapping",
    "set_key": "provider key=",
    "delete_key": "provider",
    "quota": "",
    "doctor": "* paid=",
}
PLUGIN_VALUES = {
    "Hit": (
        "url title= snippet= author= published= authors= doi= year= venue= abstract= cited_by= "
        "open_access_url= retracted="
    ),
    "Hits": "rows total= more= next_page= notices=",
    "Query": "text limit= sites= exclude= since= region= refresh=",
    "Request": "method url params= headers= json= form=",
    "Reply": "status headers body url request",
    "Reading": "status= http_status= final_url= content_type= text= title= author= published=",
    "Target": "url at= refresh=",
    "Setting": "default help",
    "WebError": "code cause fix=",
}
HOOKS = {
    "SearchProvider.request": "self query",
    "SearchProvider.parse": "self reply query",
    "SearchProvider.refusal": "self query",
    "SearchProvider.as_sent": "self query",
    "SearchProvider.failure": "self reply",
    "SearchProvider.complaint": "self reply",
    "Reader.read_requests": "self target",
    "Reader.parse_reading": "self reply target",
    "Reader.failure": "self reply",
    "Reader.complaint": "self reply",
    "Reply.json": "self",
}
DECLARATIONS = (
    "title default_url base_url min_interval_seconds key_env key_header key_prefix key_optional "
    "options tier timeout_seconds concurrency rest_seconds parser_version"
)
ATTRIBUTES = {
    "SearchProvider": f"{DECLARATIONS} max_limit honours",
    "Reader": DECLARATIONS,
    "Tier": "SCHOLARLY",
}
CODES = {
    "": "INVALID_INPUT",
    "WEB_": (
        "INVALID_URL BLOCKED_URL PERMISSION_DENIED TOO_LARGE ABORTED NOT_RECORDED STORE_DAMAGED "
        "STORE_UNWRITABLE"
    ),
    "WEB_PROVIDER_": (
        "UNAUTHORIZED QUOTA_EXCEEDED RATE_LIMITED BAD_REQUEST UPSTREAM UNREACHABLE EMPTY "
        "CREDENTIAL_MISSING"
    ),
}


def assert_takes(function, parameters):
    """Every call that `parameters` allows must bind, each argument to the same name."""
    signature = inspect.signature(function)
    positional = [word.rstrip("=") for word in parameters.partition("*")[0].split()]
    words = parameters.replace("*", "").split()
    by_name = {word.rstrip("="): word for word in words}

    assert signature.bind(*positional).arguments == {name: name for name in positional}
    assert signature.bind(**by_name).arguments == by_name
    signature.bind(**{word: word for word in words if not word.endswith("=")})


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_and_its_method_take_the_same_arguments(web, name):
    assert_takes(getattr(webmagic, name), FUNCTIONS[name])
    assert_takes(getattr(web, name), FUNCTIONS[name])


def test_verify_takes_any_number_of_paths(web):
    for verify in (webmagic.verify, web.verify):
        first, *_ = inspect.signature(verify).parameters.values()
        assert first.kind is Parameter.VAR_POSITIONAL


def test_the_public_classes():
    assert_takes(webmagic.Web, "home=")
    assert providers.WebError is webmagic.WebError
    assert issubclass(webmagic.WebWarning, Warning)
    page = webmagic.read_page("<title>A title</title><p>Some words.")
    assert isinstance(page, webmagic.Page)
    fields = "text title author authors published year doi venue site language page_starts"
    assert [name for name in fields.split() if not hasattr(page, name)] == []


@pytest.mark.parametrize("name", PLUGIN_VALUES)
def test_a_plugins_values_take_the_same_arguments(name):
    assert_takes(getattr(providers, name), PLUGIN_VALUES[name])


@pytest.mark.parametrize("name", HOOKS)
def test_a_plugins_hooks_take_the_same_arguments(name):
    owner, method = name.split(".")
    assert_takes(getattr(getattr(providers, owner), method), HOOKS[name])


@pytest.mark.parametrize("owner", ATTRIBUTES)
def test_a_plugins_declarations_exist(owner):
    names = ATTRIBUTES[owner].split()
    assert [name for name in names if not hasattr(getattr(providers, owner), name)] == []


def test_error_codes_keep_their_names_and_values():
    for prefix, names in CODES.items():
        for name in names.split():
            assert providers.Code[name] == prefix + name
