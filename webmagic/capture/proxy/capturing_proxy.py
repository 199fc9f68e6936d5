"""One more way into the recorder, for whatever obeys the environment's proxy."""

from __future__ import annotations

import atexit
import contextlib
import os
import select
import shutil
import socket
import ssl
import tempfile
import time
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from webmagic.broker import notebook_state
from webmagic.capture import escapes, recordable
from webmagic.capture.messages import Outgoing, ReplyHead, target_of
from webmagic.capture.proxy.authority import Authority
from webmagic.capture.proxy.variables import naming_proxy
from webmagic.capture.recordable import Refusal
from webmagic.capture.recorder import Recorder
from webmagic.capture.replies.playback import Playback
from webmagic.capture.replies.tap import Tap
from webmagic.errors import WebError
from webmagic.net.content_decoding import read_ahead
from webmagic.net.loopback_proxy import USER, LoopbackProxy, ProxyClient, end_to_end, relay
from webmagic.net.own_environment import replaced_variables
from webmagic.net.proxies import bracketed
from webmagic.net.request_context import RequestContext
from webmagic.net.tls import context_for, trust_now
from webmagic.storage.archive import Archive
from webmagic.storage.recording import label_of

_SENDER = "proxy"  # a recording's provider
_CLIENTS_OWN_SECONDS = 86_400  # a client has its own timeouts, and hangs up when they end
_PROBE_SECONDS = 10
_SETTLE_SECONDS = 2
_MARGIN_SECONDS = 1  # so that the reply is still recorded within its cell
_DISTRUSTED = Refusal(
    "a program refused capture's certificate. If it failed, run it again, or set capture.proxy "
    "to false"
)
_UNVERIFIED = Refusal("its certificate cannot be verified")
_UNREACHED = Refusal("it got no reply")


class CapturingProxy(LoopbackProxy):
    """Lasts as long as the process, since clients keep its address. With no archive it relays."""

    def __init__(self) -> None:
        super().__init__()
        escapes.own_proxy = ("127.0.0.1", self.port)
        self._folder = Path(tempfile.mkdtemp(prefix="webmagic-"))
        atexit.register(_remove, self._folder, os.getpid())
        self._authority = Authority(os.fspath(self._folder))
        self._recorder: Recorder  # the latest, whose settings still choose the way out
        self._is_capturing = False
        self._variables = contextlib.ExitStack()
        self._undecrypted: dict[str, Refusal] = {}  # by address, as is the next
        self._is_verified: dict[str, bool] = {}
        self._answering: dict[ProxyClient, str] = {}  # each with its site's address
        self._yet_to_ask: dict[ProxyClient, str] = {}  # likewise: it may refuse our certificate

    @contextlib.contextmanager
    def capturing(self, recorder: Recorder, *, offline: bool) -> Iterator[None]:
        self._undecrypted, self._is_verified = {}, {}
        self._recorder, self._is_capturing = recorder, True
        hosts = [*recorder.allowed, *(one.rpartition(":")[0] for one in recorder.allowed)]
        self._naming = partial(
            naming_proxy,
            f"http://{USER}:{self.password}@127.0.0.1:{self.port}",
            self._authority.certificate,
            self._folder,
            with_loopback=any(map(recordable.is_this_machine, filter(None, hosts))),
            offline=offline,
        )
        try:
            with self._variables:
                self._name()
                yield
        finally:
            self.settle()
            self._is_capturing = False

    def name_again(self, info: object = None) -> None:
        """Stand in front of a proxy or an authority that the notebook has named since."""
        if replaced_variables() != self._replaced:
            self._variables.close()
            self._name()

    def _name(self) -> None:
        self._variables.enter_context(self._naming())
        self._replaced = replaced_variables()

    def settle(self, result: object = None) -> None:
        """Wait a little for the connections whose clients have just finished or gone."""
        give_up = time.monotonic() + _SETTLE_SECONDS
        while (self._answering or self._yet_to_ask) and time.monotonic() < give_up:
            time.sleep(0.002)
        self._answering.clear()  # so that a download in the background delays only one cell
        self._yet_to_ask.clear()

    def tunnel(self, client: ProxyClient, host: str, port: int) -> None:
        sent, refusal = Outgoing(_SENDER, "CONNECT", f"https://{bracketed(host)}:{port}/", ()), None
        if recorder := self._recorder_for(client):
            if not (refusal := self._why_undecrypted(recorder, sent)):
                return self._decrypt(recorder, client, sent)
            with self._failing(client, 403):
                recorder.refuse(sent, refusal)
        with self._failing(client, 502):
            site = _open_tunnel(sent, self._connection(_CLIENTS_OWN_SECONDS))
        with site:
            client.accept_tunnel()
            return self._relay(client, site, sent, refusal)

    def forward(self, client: ProxyClient, url: str) -> None:
        recorder = self._recorder_for(client)
        sent = Outgoing(_SENDER, client.method, url, end_to_end(client.header_lines))
        body: Iterable[bytes] = client.body()
        if client.header("transfer-encoding") or client.header("content-length").strip("0"):
            sent.body = None
            if recorder and recorder.wants_body(sent):
                body, sent.body = _read_within_limit(client.body())
        self._answering[client] = sent.address
        try:
            with self._failing(client, 424):
                step = recorder.begin(sent) if recorder else None
            if isinstance(step, Playback):
                with contextlib.closing(step):
                    chunks = step.chunks(lambda: _is_waiting(client.socket))
                    status, reason, lines = step.head
                    client.reply(status, reason, end_to_end(lines), chunks)
            elif client.header("upgrade"):
                self._answering.pop(client, None)
                self._upgrade(client, sent, recorder)
            else:
                self._send(client, sent, body, step)
        finally:
            self._answering.pop(client, None)

    def _recorder_for(self, client: ProxyClient) -> Recorder | None:
        is_seen = escapes.is_from_a_hook(client.socket.getpeername()[1])
        return self._recorder if self._is_capturing and not is_seen else None

    def _why_undecrypted(self, recorder: Recorder, sent: Outgoing) -> Refusal | None:
        reading = Outgoing(_SENDER, "GET", sent.url.geturl(), ())
        if refusal := recordable.refusal_by_address(reading, recorder.allowed):
            return refusal
        session, address = recorder.session(), sent.address
        if session.is_offline or not session.archive:
            return None
        if address not in self._is_verified:
            self._is_verified[address] = _has_recorded(session.archive, address)
        if not (self._is_verified.get(address) or address in self._undecrypted):
            # Only the client knows whether it would take a bad certificate, as `curl -k` does.
            try:
                self._connect(sent, _PROBE_SECONDS).close()
                self._is_verified[address] = True
            except ssl.SSLError:
                self._undecrypted[address] = _UNVERIFIED
            except (WebError, OSError):
                return _UNREACHED  # so that the client, too, fails to connect
        return self._undecrypted.get(address)

    def _decrypt(self, recorder: Recorder, outer: ProxyClient, sent: Outgoing) -> None:
        """Some clients refuse a certificate by hanging up, and others open spare connections.

        So it is a refusal only if nothing else was asked of that site meanwhile.
        """
        address, context = sent.address, self._authority.serving_as(sent.host)
        if address not in self._answering.copy().values():
            self._yet_to_ask[outer] = address
        try:
            outer.accept_tunnel()
            with context.wrap_socket(outer.socket, server_side=True) as secured:
                client = ProxyClient(secured)
                for target in client.targets():
                    for other, its_address in self._yet_to_ask.copy().items():
                        if its_address == address:
                            self._yet_to_ask.pop(other, None)
                    self.forward(client, f"https://{address}{target}")
        except ssl.SSLError as error:
            if "ALERT" in (error.reason or ""):
                self._yet_to_ask[outer] = address
        finally:
            if outer in self._yet_to_ask:
                self._undecrypted[address] = _DISTRUSTED
                with contextlib.suppress(WebError):  # it has been noted
                    recorder.refuse(sent, _DISTRUSTED)
                self._yet_to_ask.pop(outer, None)

    def _send(
        self, client: ProxyClient, sent: Outgoing, body: Iterable[bytes], tap: Tap | None
    ) -> None:
        url, lines = sent.url.geturl(), end_to_end(client.header_lines)
        if real := sent.redeemed:
            url, lines = real.url, [*real.headers.items()]
            body = [real.content] if real.content else body
        if client.header("transfer-encoding"):
            lines.append(("Transfer-Encoding", "chunked"))
        # Hanging up is nearest to a failed connection, but wget would then try twenty times.
        is_wget = client.header("user-agent").startswith("Wget/")
        with contextlib.ExitStack() as stack:
            try:
                with self._failing(client, 502) if is_wget else contextlib.nullcontext():
                    connection = self._connection(_CLIENTS_OWN_SECONDS)
                    passing = self._recorder.session().home.client.pass_on(
                        sent.method, url, lines, body, connection
                    )
                    live = stack.enter_context(passing)
            except BaseException:
                self._is_verified[sent.address] = False  # its certificate may have gone bad
                if tap:
                    tap.drop(_UNREACHED._replace(may_be_retried=True))
                raise
            head = ReplyHead(live.status, live.reason, live.header_lines)
            chunks = received = live.received()
            if tap:
                tap.start(head)
                stack.callback(tap.close)
                chunks = tap.read(received)
            try:
                client.reply(head.status, head.reason, end_to_end(head.headers), chunks)
            except OSError:
                # Under `| head`, curl learns that its reader has gone only by writing more than a
                # pipe holds. How much it took this time is chance, and a replay may take more.
                if tap and tap.is_long_download:
                    connection.deadline = time.monotonic() + _MARGIN_SECONDS
                    tap.read_margin(received)
                raise

    def _relay(
        self, client: ProxyClient, site: socket.socket, sent: Outgoing, refusal: Refusal | None
    ) -> None:
        """A client may keep its tunnel, so each later cell that uses it is told, or refused."""
        first = self._recorder
        noted = (first, notebook_state.cell)
        for source, _ in relay(client.socket, site):
            now = (self._recorder, notebook_state.cell)
            if not self._is_capturing:
                continue
            if not refusal:
                # The client's next connection can be recorded. What is on its way may finish.
                if self._recorder is not first and source is not site:
                    return
            elif source is client.socket and now != noted:
                noted = now
                self._recorder.refuse(sent, refusal)

    def _upgrade(self, client: ProxyClient, sent: Outgoing, recorder: Recorder | None) -> None:
        refusal = recordable.refusal_by_address(sent, recorder.allowed) if recorder else None
        target = target_of(sent.url.geturl())
        lines = [f"{n}: {v}" for n, v in client.header_lines if not n.lower().startswith("proxy-")]
        head = "\r\n".join([f"{sent.method} {target} HTTP/1.1", *lines, "", ""])
        with self._connect(sent, _CLIENTS_OWN_SECONDS) as site:
            site.sendall(head.encode("latin-1") + b"".join(client.body()))
            self._relay(client, site, sent, refusal)

    def _connect(self, sent: Outgoing, timeout: float) -> socket.socket:
        connection = self._connection(timeout)
        site = _open_tunnel(sent, connection)
        if sent.url.scheme != "https":
            return site
        with site:  # which the secured socket takes over
            site.settimeout(timeout)
            context = context_for(trust_now(connection.strict_certificates))
            return context.wrap_socket(site, server_hostname=sent.host)

    def _connection(self, timeout: float) -> RequestContext:
        return self._recorder.session().context().request_context(timeout)

    @contextlib.contextmanager
    def _failing(self, client: ProxyClient, status: int) -> Iterator[None]:
        """Answer our own error with a reply cut short: a whole one would pass for the site's."""
        try:
            yield
        except WebError as error:
            with contextlib.suppress(OSError):
                head = f"HTTP/1.1 {status} webmagic: {error.code}\r\nContent-Length: 1\r\n\r\n"
                client.socket.sendall(head.encode())
            raise


def _open_tunnel(sent: Outgoing, connection: RequestContext) -> socket.socket:
    from webmagic.net.tunnel import open_tunnel  # which a replay never needs, with its httpx

    return open_tunnel(sent.host, sent.port, connection)


def _read_within_limit(chunks: Iterator[bytes]) -> tuple[Iterable[bytes], bytes | None]:
    """Return the body to send, and the whole of it unless it is too long to record."""
    start, rest = read_ahead(chunks, recordable.LARGE_BODY_BYTES + 1)
    return rest, start if len(start) <= recordable.LARGE_BODY_BYTES else None


def _is_waiting(connection: socket.socket) -> bool:
    """One that has all it wants, as under `| head`, hangs up."""
    return not select.select([connection], [], [], _SETTLE_SECONDS)[0]


def _has_recorded(archive: Archive, address: str) -> bool:
    """Whether a site has been decrypted before, so that a replay need not contact it."""
    label = label_of("capture", address)
    names = (name for name in archive.listed_names() if name.startswith(label))
    with contextlib.suppress(WebError):
        return any(archive.recording(name).provider == _SENDER for name in names)
    return False


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)
