"""Dovecot 2.3 on loopback, started as root or as an ordinary user. Any user name exists."""

import grp
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

PASSWORD = "correct-horse-7"
# For users whose name starts with "umlaut".
UMLAUT_PASSWORD = "pässwörd"
PROGRAM = shutil.which("dovecot", path=f"{os.environ.get('PATH', '')}:/usr/sbin:/usr/local/sbin")
HOW_TO_INSTALL = "Dovecot is missing: install it with `sudo apt-get install dovecot-imapd`"

JUNK = "mailbox Junk {\n special_use = \\Junk\n auto = create\n}"

CONFIG = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
protocols = imap
listen = 127.0.0.1
ssl_cert = <{folder}/cert.pem
ssl_key = <{folder}/key.pem
mail_location = maildir:~/Maildir
mail_fsync = never
mail_max_userip_connections = 100
first_valid_uid = 1
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
passdb {{
  driver = static
  username_filter = umlaut*
  args = password={umlaut_password}
}}
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={uid} gid={gid} home={folder}/home/%u
}}
namespace inbox {{
  inbox = yes
  {namespace}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  service_count = 0
  inet_listener imap {{
    port = {plain_port}
  }}
  inet_listener imaps {{
    port = {port}
  }}
}}
service imap {{
  vsz_limit = 2G
}}
{settings}
"""


@dataclass(frozen=True)
class Dovecot:
    folder: Path
    port: int
    plain_port: int

    @property
    def certificate(self):
        return self.folder / "cert.pem"

    def maildir(self, user):
        return self.folder / "home" / user / "Maildir"


def mail_owner():
    """Dovecot will not keep mail as root."""
    return pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())


@contextmanager
def running_dovecot(settings="", namespace=JUNK):
    # Not pytest's folder: "nobody" cannot enter that, and a socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="dovecot-", dir="/tmp", ignore_cleanup_errors=True) as name:
        folder, owner = Path(name), mail_owner()
        folder.chmod(0o755)
        (folder / "home").mkdir()
        os.chown(folder / "home", owner.pw_uid, -1)
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -days 2"
        output = "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
        subprocess.run(f"{request} {output}".split(), cwd=folder, check=True, capture_output=True)
        if os.getuid():
            settings += f"\ndefault_login_user = {owner.pw_name}\ndefault_internal_user = {owner.pw_name}"
            settings += f"\ndefault_internal_group = {grp.getgrgid(owner.pw_gid).gr_name}"
        for _ in range(3):  # another process may take a port first
            server = Dovecot(folder, *_free_ports())
            (folder / "dovecot.conf").write_text(
                CONFIG.format(
                    **vars(server),
                    uid=owner.pw_uid,
                    gid=owner.pw_gid,
                    password=PASSWORD,
                    umlaut_password=UMLAUT_PASSWORD,
                    namespace=namespace,
                    settings=settings,
                )
            )
            with subprocess.Popen([PROGRAM, "-F", "-c", folder / "dovecot.conf"], process_group=0) as process:
                try:
                    if _answers(process, server.plain_port):
                        yield server
                        return
                finally:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)  # its own group; an orderly stop takes seconds
        raise RuntimeError("Dovecot did not start: see its standard error. This configuration is for version 2.3.")


def _free_ports():
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(2)]


def _answers(process, port):
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        try:
            with socket.create_connection(("127.0.0.1", port), timeout=10) as probe:
                return probe.recv(4) == b"* OK"
        except OSError:
            time.sleep(0.02)
    return False
