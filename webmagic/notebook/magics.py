"""The magics. Each parses its line, calls the Python API and returns the result."""

from __future__ import annotations

import functools
import inspect
import keyword
import re
from collections import ChainMap
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from IPython.core.magic import (
    Magics,
    line_cell_magic,
    line_magic,
    magics_class,
    needs_local_scope,
    no_var_expand,
)

from webmagic.broker import notebook_state
from webmagic.errors import Code, WebError, suggestion
from webmagic.notebook import progress
from webmagic.text.option_names import flag_for, using_flags

if TYPE_CHECKING:
    from webmagic.web import Web

_MAGIC_LINE = re.compile(r"(?:(\w+)\s*=\s*)?%%?(web[-_]\w+)(.*)", re.DOTALL)
_COMMENT = re.compile(r"#+(?:\s|$)")  # "#metoo" is a query
_WORD = re.compile(r""""([^"]*)"|'([^']*)'|(\S+)""")
# A bare "node.js" or "asp.net" is as likely a query, so a URL needs a scheme, "www." or a path.
_ADDRESS = re.compile(
    r"([\w+-]* ?[:;]//|h?t+ps?(:[/\\]|//)|https?:\S).*"  # a mistyped scheme makes no query
    r"|www\.\S+\.\S+|(localhost|[\w-]+(\.[\w-]+)+)(:\d+)?/\S*|(doi|arxiv):\s*\S+"
    r"|[<\"']\w+://\S+|([\w-]+\.)+(com|org|edu|gov|int|(ac|co|gov|org)\.[a-z]{2})",
    re.IGNORECASE,
)

Namespace = dict[str, Any] | None


def end_refresh(result: object = None) -> None:
    if notebook_state.refresh:
        _set_refresh(False)


def _set_refresh(refresh: bool) -> None:
    from webmagic.broker import worker_mailbox

    notebook_state.refresh = refresh
    worker_mailbox.publish()


def _web() -> Web:
    from webmagic.web import default

    return default


def _with_flags(magic: Callable[..., Any]) -> Callable[..., Any]:
    """For a magic that takes flags: errors name those, and its help lists them."""

    @functools.wraps(magic)
    def run(magics: Magics, line: str, *args: Any, **kwargs: Any) -> Any:
        if line.strip() in ("--help", "-h"):
            print(getdoc())
            return None
        with using_flags():
            return magic(magics, line, *args, **kwargs)

    def getdoc() -> str:
        from webmagic.notebook.flags import help_for

        return f"{inspect.getdoc(magic)}\n\n{help_for(magic.__name__)}"

    # IPython calls this for `%magic?`, which spares %load_ext the import of every operation.
    vars(run)["getdoc"] = getdoc
    return run


@magics_class
class WebMagics(Magics):
    shell: Any
    _refreshing_cell: object = None

    @_with_flags
    @no_var_expand  # "$AAPL price" is a query, not a variable.
    @needs_local_scope
    @line_cell_magic
    def web_search(self, line: str, cell: str | None = None, local_ns: Namespace = None) -> Any:
        """Search the web, one query per line, and return a table.

        Examples::

            %web_search what does a heat pump cost?

            %%web_search --to hits --limit 20 --site gov.uk
            "heat pump" retrofit cost
            heat pump grants

            papers = %web_search --provider openalex,arxiv --since 2024-01-01 coral bleaching

        Flags come first, and a lone `--` ends them. The rest is sent exactly as typed. The table
        is that of `webmagic.search`.
        """
        return self._request("web_search", _web().search, line, cell, local_ns)

    @_with_flags
    @no_var_expand
    @needs_local_scope
    @line_cell_magic
    def web_fetch(self, line: str, cell: str | None = None, local_ns: Namespace = None) -> Any:
        """Read pages, one URL, DOI or arXiv: id per line, and return a table.

        Examples::

            %web_fetch example.org/page

            pages = %web_fetch --from hits

            %web_fetch --provider wayback --at 2015-06-01 example.org

            %web_fetch --param series_id=CPI --header auth api.example.org/series

            %web_fetch sha256:9f2c41d0

        A hash gives its stored rows. The table is that of `webmagic.fetch`.
        """
        return self._request("web_fetch", _web().fetch, line, cell, local_ns)

    @no_var_expand
    @needs_local_scope
    @line_magic
    def web_refresh(self, line: str, local_ns: Namespace = None) -> Any:
        """Run a request with every cache bypassed, ours and the vendor's, and update ours.

        Examples::

            /web-refresh heat pump grants 2027
            /web-refresh https://example.org/prices
            /web-refresh %web_search --site gov.uk heat pump grants

        It takes a query, a URL, a magic's line or a hash, and returns that request's table. A bare
        name such as `node.js` is a query. Alone on a cell's first line, it applies to every web
        call in that cell, in Python too.
        """
        request = line.strip()
        if not request:
            if not notebook_state.refresh:  # an enclosing cell's lasts longer
                self._refreshing_cell = self.shell.displayhook.exec_result
            _set_refresh(True)
            if type(self.shell).__name__ == "TerminalInteractiveShell":
                print("/web-refresh applies to the rest of this cell only.")
            return None
        magic = _MAGIC_LINE.fullmatch(request)
        destination, name, arguments = magic.groups() if magic else ("", *_meant(request))
        if name not in ("web_search", "web_fetch"):
            fix = "Give a query, a URL, or a %web_search or %web_fetch line."
            raise WebError(Code.INVALID_INPUT, f"%{name} cannot be refreshed.", fix)
        table = getattr(self, name)(f"--refresh {arguments}", local_ns=local_ns)
        return self.shell.push({destination: table}) if destination else table

    @line_magic
    def web_usage(self, line: str) -> Any:
        """Count requests by provider, as `webmagic.usage` does. Nothing is sent."""
        _takes_nothing("/web-usage", line)
        return _web().usage()

    @_with_flags
    @no_var_expand
    @line_magic
    def web_archive(self, line: str) -> Any:
        """Record web results in a folder that travels with the notebook, and replay them.

        Examples::

            %web_archive evidence
            %web_archive evidence --offline
            %web_archive evidence --capture --allow api.example.org
            %web_archive https://example.org/lesson.zip
            %web_archive
            %web_archive --close

        A request that the archive lacks goes to the web and is recorded. With `--offline` it is an
        error instead. A zip replays but never records. With no argument it shows what is open.
        """
        from webmagic.notebook import flags

        line = _uncommented(line)
        given, path = flags.parse("web_archive", line, lift_trailing=True)
        if not (_is_quoted(path) or flags.ends_flags(line, path)):
            flags.check_flags("web_archive", path)  # or "evidence -offline" is a new folder, online
        if given.pop("close", False):
            _takes_nothing("%web_archive --close", path)
            return _web().archive(None)
        if not path:
            return _web().archive(**given)
        return _web().archive(path[1:-1] if _is_quoted(path) else path, **given)

    @_with_flags
    @no_var_expand
    @line_magic
    def web_verify(self, line: str) -> Any:
        """Check cited hashes, and the recordings that a notebook used. Nothing is run or sent.

        Examples::

            %web_verify
            %web_verify paper.ipynb "my notes.md" evidence.zip
            %web_verify paper.ipynb --quotes

        With no path it checks the open archive. It reads a notebook as last saved. The table is
        that of `webmagic.verify`.
        """
        from webmagic.notebook import flags

        given, rest = flags.parse("web_verify", _uncommented(line), lift_trailing=True)
        paths = ["".join(groups) for groups in _WORD.findall(rest)]
        return _web().verify(*paths, **given)

    @line_magic
    def web_settings(self, line: str) -> Any:
        """Open the panel of providers, keys, proxy and permissions."""
        from webmagic.notebook.panel import settings_panel

        _takes_nothing("%web_settings", line)
        return settings_panel(_web())

    def end_silent_refresh(self) -> None:
        """The cells of a notebook under %run are silent, and end with no post_run_cell."""
        if self._refreshing_cell and self.shell.last_execution_result is self._refreshing_cell:
            end_refresh()

    def _request(
        self, magic: str, call: Callable[..., Any], line: str, cell: str | None, local: Namespace
    ) -> Any:
        from webmagic.notebook import flags

        given, rest = flags.parse(magic, line, lift_trailing=magic == "web_fetch")
        destination, source = given.pop("to", None), given.pop("from", None)
        if destination and (not destination.isidentifier() or keyword.iskeyword(destination)):
            cause = f"--to {destination} is not a variable's name."
            raise WebError(Code.INVALID_INPUT, cause, "Try --to hits")
        as_typed = flags.ends_flags(line, rest)
        # With nothing else to go on, what looks like a comment is a query: "# of heat pumps".
        if not as_typed and (source or (cell or "").strip()) and rest.startswith("#"):
            if magic == "web_fetch" or source or _COMMENT.match(rest):
                rest = ""
            elif destination or given:
                cause = f"{rest.split()[0]} could be a comment or a query. Nothing was sent."
                fix = "Put a space after a comment's #, or a query on a line of its own."
                raise WebError(Code.INVALID_INPUT, cause, fix)
        typed = "\n".join(filter(None, [rest, cell])).strip()
        if not as_typed:
            flags.check_flags(magic, typed)
            flags.check_no_hash(magic, typed)
            flags.check_variable(magic, typed, ChainMap(local or {}, self.shell.user_ns))
        if source and typed:
            cause = "There is both --from and typed text."
            raise WebError(Code.INVALID_INPUT, cause, "Keep one of them.")
        subject = self._variable(source, local) if source else typed
        for name, option in flags.options_of(magic).items():
            if option.takes_object and name in given:
                given[name] = self._objects(flag_for(name), given[name], local)
        with progress.always_shown():
            table = call(subject, **given)
        if destination:
            self.shell.push({destination: table})
        return table

    def _objects(self, flag: str, typed: str | list[str], local: Namespace) -> Any:
        """A bare name stands for a variable, which keeps a key out of the notebook."""
        if isinstance(typed, list):
            return [self._objects(flag, one, local) for one in typed]
        return self._variable(typed, local, flag) if typed.isidentifier() else typed

    def _variable(self, name: str, local: Namespace, flag: str = "--from") -> Any:
        for namespace in (local or {}, self.shell.user_ns):
            if name in namespace:
                return namespace[name]
        hint = suggestion(name, (known for known in self.shell.user_ns if known[:1] != "_"))
        fix = hint or "Run the cell that sets it, and give its bare name."
        raise WebError(Code.INVALID_INPUT, f"{flag} {name}: there is no such variable.", fix)


def _meant(request: str) -> tuple[str, str]:
    """Return the magic and line for a request that names none. An address is never a query."""
    from webmagic.broker.by_hash import needs_the_browser
    from webmagic.notebook import flags

    try:
        given, rest = flags.parse("web_fetch", request, lift_trailing=True)
    except WebError:
        return "web_search", request
    if "from" in given and not rest:
        cause = f"--from {given['from']} could hold queries or URLs."
        fix = "Put %web_search or %web_fetch before the flags."
        raise WebError(Code.INVALID_INPUT, cause, fix)
    if not _ADDRESS.fullmatch(rest):
        return "web_fetch" if _is_hash(rest) else "web_search", request
    if given.keys() <= {"to", "repin", "robots"} and needs_the_browser(_web().session, rest):
        return "web_fetch", f"--provider browser {request}"
    return "web_fetch", request


def _is_hash(text: str) -> bool:
    from webmagic.request.typed.pasted_hashes import hashes_given

    # Digits alone, such as a PMID or an ISBN, are a query.
    return bool(hashes_given(text)) and not re.fullmatch(r"[\d\s,]{,40}", text)


def _uncommented(line: str) -> str:
    """Drop a comment after paths. A "#" within quotes or within a word, as in a URL, stays."""
    words = _WORD.finditer(line)
    return line[: next((word.start() for word in words if word[0].startswith("#")), len(line))]


def _is_quoted(text: str) -> bool:
    return len(text) > 1 and text[0] == text[-1] and text[0] in "\"'"


def _takes_nothing(command: str, line: str) -> None:
    if line.strip() and not line.lstrip().startswith("#"):
        raise WebError(Code.INVALID_INPUT, f"{command} takes no arguments.", "Give it alone.")
