"""Sits between mailguard and Dovecot: records the commands, and supplies the faults that Dovecot will not."""

import re
import select
import socket
import ssl
import threading
from contextlib import suppress


class HangUpError(Exception):
    """Raised by a hook to drop both connections, after the client has been sent `last_words`."""

    def __init__(self, last_words=b""):
        self.last_words = last_words


class Proxy:
    """`on_command(line)` may give a reply to send in Dovecot's stead. `on_reply(line, reply)` gives the one to send."""

    def __init__(self, dovecot):
        self.commands = []
        self.heal()
        self._upstream = ("127.0.0.1", dovecot.plain_port)
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(dovecot.certificate, dovecot.folder / "key.pem")
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def heal(self):
        self.on_command = lambda line: None
        self.on_reply = lambda line, reply: reply

    def once(self, pattern, action):
        """Call `action(tag)` just before the next such command. What it returns, if anything, is the reply."""

        def hook(line):
            if re.search(pattern, line):
                self.on_command = lambda line: None
                return action(line.split()[0])
            return None

        self.on_command = hook

    def sent(self, pattern):
        return [line for line in self.commands if re.search(pattern, line)]

    def close(self):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=self._listener.accept()[:1], daemon=True).start()

    def _serve(self, plain):
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with (
            suppress(OSError),
            self._tls.wrap_socket(plain, server_side=True) as client,
            socket.create_connection(self._upstream) as server,
            client.makefile("rb") as commands,
            server.makefile("rb") as replies,
        ):
            try:
                self.client = client
                client.sendall(replies.readline())
                while line := commands.readline():
                    self.commands.append(line)
                    if isinstance(reply := self.on_command(line), bytes):
                        client.sendall(reply)
                        continue
                    server.sendall(line)
                    reply = _reply(replies, line.split()[0])
                    while re.search(rb"(^|\n)\+[^\n]*\n$", reply):  # IDLE and AUTHENTICATE go on with the client
                        client.sendall(reply)
                        while client not in select.select([client, server], [], [])[0]:
                            client.sendall(server.recv(65536) or b"* BYE\r\n")
                        server.sendall(commands.readline() or b"DONE\r\n")
                        reply = _reply(replies, line.split()[0])
                    client.sendall(self.on_reply(line, reply))
            except HangUpError as cut:
                client.sendall(cut.last_words)


def _reply(replies, tag):
    parts = []
    while line := replies.readline():
        parts.append(line)
        if literal := re.search(rb"\{(\d+)\}\r\n$", line):
            parts.append(replies.read(int(literal[1])))
        elif line.startswith((tag + b" ", b"+")):
            return b"".join(parts)
    raise HangUpError(b"".join(parts))
