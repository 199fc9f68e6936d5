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
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from webmagic.capture import escapes, recordable
from webmagic.capture.messages import Outgoing, ReplyHead
from webmagic.capture.proxy.authority import Authority
from webmagic.capture.proxy.variables import naming_proxy
from webmagic.capture.recordable import Refusal
from webmagic.capture.recorder import Recorder
from webmagic.capture.replies.playback import Playback
from webmagic.capture.replies.tap import Tap
from webmagic.errors import WebError
from webmagic.net.content_decoding import read_ahead
from webmagic.net.loopback_proxy import USER, LoopbackProxy, ProxyClient, end_to_end, relay
from webmagic.net.request_context import RequestContext
from webmagic.net.tls import context_for, trust_now
from webmagic.storage.recording import label_of

_CLIENTS_OWN_SECONDS = 86_400  # a client has its own timeouts, and hangs up when they end
_PROBE_SECONDS = 10
_REFUSAL_SECONDS = (
    1  # a client that hangs up sooner, having asked nothing, disliked the certificate
)
_SETTLE_SECONDS = 2
_DISTRUSTED = Refusal(
    "a program refused capture's certificate. If it failed, run it again, or set capture.proxy "
    "to false"
)
_UNVERIFIED = Refusal("its certificate cannot be verified")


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
        self._undecrypted: dict[str, Refusal | None] = {}  # by address, once that is known
        self._hung_up: Counter[str] = Counter()
        self._tunnels_end = threading.Event()
        self._answering: set[ProxyClient] = set()

    @contextlib.contextmanager
    def capturing(self, recorder: Recorder) -> Iterator[None]:
        # A tunnel that a client has kept open would go on past the new archive.
        self._tunnels_end.set()
        self._tunnels_end, self._undecrypted = threading.Event(), {}
        self._recorder, self._is_capturing = recorder, True
        url = f"http://{USER}:{self.password}@127.0.0.1:{self.port}"
        hosts = (
            one if ":" not in one or one.count(":") > 1 else one.partition(":")[0]
            for one in recorder.allowed
        )
        with_loopback = any(map(recordable.is_this_machine, hosts))
        try:
            with naming_proxy(
                url, self._authority.certificate, self._folder, with_loopback=with_loopback
            ):
                yield
        finally:
            self.settle()
            self._is_capturing = False

    def settle(self, result: object = None) -> None:
        """Wait a little for the replies whose clients have just finished or gone."""
        give_up = time.monotonic() + _SETTLE_SECONDS
        while self._answering and time.monotonic() < give_up:
            time.sleep(0.002)

    def tunnel(self, client: ProxyClient, host: str, port: int) -> None:
        sent = Outgoing("proxy", "CONNECT", f"https://{_bracketed(host)}:{port}/", ())
        if recorder := self._recorder_for(client):
            if not (refusal := self._why_undecrypted(recorder, sent)):
                client.accept_tunnel()
                return self._decrypt(recorder, client.socket, sent)
            with self._failing(client, 403):
                recorder.refuse(sent, refusal)
        return self._pass(client, sent)

    def forward(self, client: ProxyClient, url: str) -> None:
        recorder = self._recorder_for(client)
        sent = Outgoing("proxy", client.method, url, end_to_end(client.header_lines))
        body: Iterable[bytes] = client.body()
        if client.header("transfer-encoding") or client.header("content-length").strip("0"):
            sent.body = None
            if recorder and recorder.wants_body(sent):
                body, sent.body = _read_within_limit(client.body())
        self._answering.add(client)
        try:
            with self._failing(client, 424):
                step = recorder.begin(sent) if recorder else None
            if isinstance(step, Playback):
                with contextlib.closing(step):
                    chunks = step.chunks(lambda: _is_waiting(client.socket))
                    status, reason, lines = step.head
                    client.reply(status, reason, end_to_end(lines), chunks)
            elif client.header("upgrade"):
                self._answering.discard(client)
                self._upgrade(client, sent)
            else:
                self._send(client, sent, body, step)
        finally:
            self._answering.discard(client)

    def _recorder_for(self, client: ProxyClient) -> Recorder | None:
        is_seen = escapes.is_from_a_hook(client.socket.getpeername()[1])
        return self._recorder if self._is_capturing and not is_seen else None

    def _why_undecrypted(self, recorder: Recorder, sent: Outgoing) -> Refusal | None:
        reading = Outgoing("proxy", "GET", sent.url.geturl(), ())
        if refusal := recordable.refusal_by_address(reading, recorder.allowed):
            return refusal
        session = recorder.session()
        if sent.address not in self._undecrypted and session.archive and not session.is_offline:
            # Only the client knows whether it would take a bad certificate, as `curl -k` does.
            label = label_of("capture", sent.address)
            is_recorded = any(name.startswith(label) for name in session.archive.listed_names())
            self._undecrypted[sent.address] = None if is_recorded else self._probe(sent)
        return self._undecrypted.get(sent.address)

    def _probe(self, sent: Outgoing) -> Refusal | None:
        try:
            self._connect(sent, _PROBE_SECONDS).close()
        except ssl.SSLError:
            return _UNVERIFIED
        except (WebError, OSError):
            pass  # which its request will meet too
        return None

    def _decrypt(self, recorder: Recorder, connection: socket.socket, sent: Outgoing) -> None:
        context, asked, started = self._authority.serving_as(sent.host), False, time.monotonic()
        try:
            with context.wrap_socket(connection, server_side=True) as secured:
                client, started = ProxyClient(secured), time.monotonic()
                for target in client.targets():
                    asked, self._hung_up[sent.address] = True, 0
                    self.forward(client, f"https://{sent.address}{target}")
        except ssl.SSLError as error:
            self._hung_up[sent.address] += not asked and "ALERT" in (error.reason or "")
        finally:
            if not asked and time.monotonic() - started < _REFUSAL_SECONDS:
                self._hung_up[sent.address] += 1
                # One that says nothing may only have opened more connections than it needed.
                if self._hung_up[sent.address] > 1:
                    self._undecrypted[sent.address] = _DISTRUSTED
                    recorder.note_unrecorded(sent, _DISTRUSTED)

    def _send(
        self, client: ProxyClient, sent: Outgoing, body: Iterable[bytes], tap: Tap | None
    ) -> None:
        url, lines = sent.url.geturl(), end_to_end(client.header_lines)
        if real := sent.redeemed:
            url, lines, body = (
                real.url,
                [*real.headers.items()],
                [real.content] if real.content else body,
            )
        if client.header("transfer-encoding"):
            lines.append(("Transfer-Encoding", "chunked"))
        with contextlib.ExitStack() as stack:
            try:
                with self._failing(client, 502):
                    connection = self._connection(_CLIENTS_OWN_SECONDS)
                    passing = self._recorder.session().home.client.pass_on(
                        sent.method, url, lines, body, connection
                    )
                    live = stack.enter_context(passing)
            except BaseException:
                if tap:
                    tap.drop(Refusal("it got no reply", may_be_retried=True))
                raise
            head, chunks = ReplyHead(live.status, live.reason, live.header_lines), live.received()
            if tap:
                tap.start(head)
                stack.callback(tap.close)
                chunks = tap.read(chunks)
            client.reply(head.status, head.reason, end_to_end(head.headers), chunks)

    def _pass(self, client: ProxyClient, sent: Outgoing) -> None:
        ended = self._tunnels_end
        with self._failing(client, 502):
            site = _open_tunnel(sent, self._connection(_CLIENTS_OWN_SECONDS))
        with site:
            client.accept_tunnel()
            for _ in relay(client.socket, site, ended):
                pass

    def _upgrade(self, client: ProxyClient, sent: Outgoing) -> None:
        target = sent.url._replace(scheme="", netloc="").geturl()
        lines = [f"{n}: {v}" for n, v in client.header_lines if not n.lower().startswith("proxy-")]
        head = "\r\n".join([f"{sent.method} {target} HTTP/1.1", *lines, "", ""])
        with self._connect(sent, _CLIENTS_OWN_SECONDS) as site:
            site.sendall(head.encode("latin-1") + b"".join(client.body()))
            for _ in relay(client.socket, site, self._tunnels_end):
                pass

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
        """Answer our own error with a reply that is cut short.

        A whole one would pass for the site's, and after none at all wget tries twenty times.
        """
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
    return not select.select([connection], [], [], _SETTLE_SECONDS / 2)[0]


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)
