import gc
import socket
import sqlite3
import stat
import threading
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from io import BytesIO

import pytest

from delivery.setting import HAM, LARGE_SPAM, PATIENCE, SPAM, request, serving, tiny_bundle, untagged
from mailguard.bundle import save_bundle
from mailguard.delivery import live_scanner, protocol
from mailguard.delivery import server as server_module
from mailguard.delivery.listening import on_loopback, on_socket
from mailguard.delivery.live_scanner import LiveScanner
from mailguard.delivery.server import Server
from mailguard.errors import RefusedError, StateError
from mailguard.scanner import Scanner
from sample_mail import assert_one_line_failure, sample

GARBLED = {
    "another protocol": b"POST / HTTP/1.1\r\n\r\n",
    "unknown command": request("DANCE", HAM),
    "noise": bytes(range(256)) * 50,
    "endless line": b"C" * 1_000_000,
    "endless headers": b"CHECK SPAMC/1.5\r\n" + b"A: b\r\n" * 1000,
    "no colon": request("CHECK", HAM, "User"),
    "no empty line": b"CHECK SPAMC/1.5\r\nUser: pat\r\n",
    "negative length": b"CHECK SPAMC/1.5\r\nContent-length: -1\r\n\r\n",
    "cut short": request("PROCESS", HAM)[:-1],
    "not compressed": request("CHECK", HAM, "Compress: zlib"),
    "compressed and cut": request("PROCESS", zlib.compress(HAM)[:-9], "Compress: zlib"),
    "compressed and more": request("PROCESS", zlib.compress(HAM) + b"more", "Compress: zlib"),
    "other compression": request("CHECK", HAM, "Compress: lzma"),
    "lesson without class": request("TELL", HAM, "Set: local"),
    "lesson both ways": request("TELL", HAM, "Message-class: ham", "Set: local", "Remove: local"),
}


@pytest.mark.parametrize("name", GARBLED)
def test_a_garbled_request_is_refused(shared_server, name):
    assert shared_server.ask(GARBLED[name]) == b"SPAMD/1.1 76 EX_PROTOCOL\r\n"
    assert shared_server.calls_spam(SPAM)


def test_an_oversized_message_is_refused_before_it_is_sent(shared_server):
    with shared_server.connect() as client:
        client.sendall(b"PROCESS SPAMC/1.5\r\nContent-length: 999999999999\r\n\r\n")
        assert client.recv(100).startswith(b"SPAMD/1.1 65 ")


def test_a_compressed_message_is_unpacked(shared_server):
    """Debian's spamc is built without -z."""
    assert shared_server.ask(request("PROCESS", zlib.compress(LARGE_SPAM), "Compress: zlib")).endswith(LARGE_SPAM)


def test_the_size_limit_holds_after_unpacking(monkeypatch):
    monkeypatch.setattr(protocol, "MAX_MESSAGE_BYTES", 100_000)
    stream = BytesIO(request("CHECK", zlib.compress(bytes(10**7)), "Compress: zlib"))
    with pytest.raises(protocol.RequestError, match="larger than"):
        list(protocol.read_message(stream, protocol.read_request(stream)))


@pytest.mark.parametrize(
    ("sent", "start"),
    [
        (b"CHECK SPAMC/1.5\nUnknown: header\n\n" + SPAM, b"SPAMD/1.1 0 EX_OK\r\nSpam: True ; "),
        (request("REPORT", SPAM, version="1.2"), b"SPAMD/1.1 0 EX_OK\r\nSpam: True ; "),
        (request("REPORT_IFSPAM", HAM), b"SPAMD/1.1 0 EX_OK\r\nContent-length: 0\r\nSpam: No ; "),
        (request("CHECK", b""), b"SPAMD/1.1 0 EX_OK\r\nSpam: False ; 0.0 / 5.0\r\n\r\n"),
        (request("TELL", b"", "Message-class: spam", "Set: local"), b"SPAMD/1.1 0 EX_OK\r\n\r\n"),
        (request("TELL", HAM, "Message-class: spam", "Set: remote"), b"SPAMD/1.1 0 EX_OK\r\n\r\n"),
    ],
    ids=["no length", "old client", "no report", "empty", "empty lesson", "remote lesson"],
)
def test_what_other_clients_send(shared_server, sent, start):
    assert shared_server.ask(sent).startswith(start)


def test_skip_has_no_reply(shared_server):
    assert shared_server.ask(b"SKIP SPAMC/1.5\r\n\r\n") == b""


def test_slow_clients_hold_up_nobody(shared_server):
    large = request("PROCESS", LARGE_SPAM)
    with ExitStack() as stack:
        # Silent, stuck in the headers, stuck in the message, and not reading the reply.
        for sent in [b"", large[:10], large[:-1], large] * 6:
            stack.enter_context(shared_server.connect()).sendall(sent)
        patient = stack.enter_context(shared_server.connect())
        patient.sendall(large[:-1])
        assert shared_server.calls_spam(LARGE_SPAM)
        assert not shared_server.calls_spam(HAM)
        patient.sendall(large[-1:])
        assert stack.enter_context(patient.makefile("rb")).read().endswith(LARGE_SPAM)


def test_a_lesson_behind_a_lock_holds_up_nobody(server, home):
    lesson = request("TELL", HAM, "Message-class: spam", "Set: local")
    server.ask(request("TELL", SPAM, "Message-class: spam", "Set: local"))
    with closing(sqlite3.connect(home / "state.sqlite")) as other, ThreadPoolExecutor(6) as pool:
        other.execute("BEGIN IMMEDIATE")
        waiting = [pool.submit(server.ask, lesson) for _ in range(6)]
        assert [server.calls_spam(HAM) for _ in range(20)] == [False] * 20
        other.rollback()
        assert sum(b"DidSet" in reply.result() for reply in waiting) == 1
    assert server.calls_spam(HAM)


def test_many_clients_each_get_their_own_message(shared_server):
    messages = [sample(number % 2 == 1, number) for number in range(200, 350)]
    with ThreadPoolExecutor(50) as pool:
        replies = pool.map(lambda message: shared_server.ask(request("PROCESS", message)), messages)
    for number, (message, reply) in enumerate(zip(messages, replies, strict=True)):
        head, _, body = reply.partition(b"\r\n\r\n")
        assert (untagged(body), b"Spam: True" in head) == (message, number % 2 == 1)


def converse(server, sent):
    """One connection to a server in this process."""
    client, served = socket.socketpair()
    with client, client.makefile("rb") as reply:
        client.settimeout(PATIENCE)
        client.sendall(sent)
        if sent:
            client.shutdown(socket.SHUT_WR)
        server._attend(served)
        return reply.read()


def test_requests_leave_nothing_in_memory(model):
    server = Server(LiveScanner(None, None, pytest.fail), pytest.fail)
    requests = [request("PROCESS", sample(True, number)) for number in range(250)]
    held = []
    tracemalloc.start()
    try:
        for some in (requests[:50], requests[50:]):
            assert all(b"Spam: True" in converse(server, sent) for sent in some)
            gc.collect()
            held.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert held[1] - held[0] < 20_000


def test_a_silent_client_is_dropped(model, monkeypatch):
    monkeypatch.setattr(server_module, "IDLE_SECONDS", 0.01)
    assert converse(Server(LiveScanner(None, None, pytest.fail), pytest.fail), b"") == b""


def test_changes_hold_without_a_restart(server, model, home, mailguard):
    assert not server.calls_spam(HAM)
    save_bundle(tiny_bundle(inverted=True), model)
    assert server.calls_spam(HAM)
    (home / "config.toml").write_text('allow = ["example.org"]')
    assert not server.calls_spam(HAM)
    assert mailguard("learn", "--spam", "-", stdin=HAM).returncode == 0
    assert server.calls_spam(HAM)
    assert server.stop() == ""


@pytest.mark.parametrize("file", ["config.toml", "model/manifest.json"])
def test_a_broken_change_keeps_the_last_good_scanner(model, home, file):
    (home / "config.toml").write_text('allow = ["example.org"]')
    warnings = []
    live = LiveScanner(None, None, warnings.append)
    before = live.current(), live.current().overrides
    good = (home / file).read_bytes()
    (home / file).write_text("broken")
    assert [(live.current(), live.current().overrides) for _ in range(3)] == [before] * 3
    assert len(warnings) == 1
    (home / file).write_bytes(good)
    assert live.current().overrides is not before[1]


def test_a_failed_load_is_tried_again(model, home, monkeypatch):
    def locked(*arguments, **options):
        raise StateError("Locked.")

    live = LiveScanner(None, None, lambda line: None)
    before = live.current().overrides
    (home / "config.toml").write_text("")
    with monkeypatch.context() as patch:
        patch.setattr(Scanner, "for_user", locked)
        assert live.current().overrides is before
    monkeypatch.setattr(live_scanner, "RETRY_SECONDS", 0)
    assert live.current().overrides is not before


def test_a_stuck_load_holds_up_nobody(model, home, monkeypatch):
    live = LiveScanner(None, None, pytest.fail)
    before, loading, released = live.current(), threading.Event(), threading.Event()
    monkeypatch.setattr(live_scanner, "_PATIENCE_SECONDS", 0.01)
    monkeypatch.setattr(Scanner, "for_user", lambda *_, **__: loading.set() or (released.wait(PATIENCE) and before))
    (home / "config.toml").write_text("")
    with ThreadPoolExecutor(1) as pool:
        stuck = pool.submit(live.current)
        loading.wait(PATIENCE)
        assert live.current() is before
        assert not stuck.done()
        released.set()


def test_the_socket_is_the_owners_and_goes_with_the_server(model, socket_path):
    with socket.socket(socket.AF_UNIX) as killed:
        killed.bind(str(socket_path))
    with serving("--socket", socket_path) as server, server.connect():
        assert stat.S_IMODE(socket_path.stat().st_mode) == 0o600
        with pytest.raises(RefusedError, match="in use"), on_socket(socket_path):
            pass
        assert server.calls_spam(SPAM)
        assert (server.stop(), server.process.returncode) == ("", 0)
    assert not socket_path.exists()


def test_a_port_is_on_loopback_only():
    with on_loopback(0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


def test_another_file_is_never_replaced_by_the_socket(socket_path):
    socket_path.write_text("mail")
    with pytest.raises(RefusedError, match="not a socket"), on_socket(socket_path):
        pass
    assert socket_path.read_text() == "mail"


def test_a_failure_at_start_is_one_line(model, socket_path, mailguard):
    assert_one_line_failure(mailguard("serve", "--socket", socket_path, "--port", 0), "Choose one")
    assert_one_line_failure(mailguard("serve", "--socket", socket_path.with_name("s" * 200)), "too long")
    assert_one_line_failure(mailguard("serve", "--socket", socket_path, "--model", model / "none"), "no model")
    assert not socket_path.exists()
