"""bogofilter, rspamd and SpamAssassin, trained and ready, each with a process a core."""

import http.client
import json
import socket
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial

from setting import CORES, files_in, listing, run

_REDIS_PORT, _RSPAMD_PORT, _RSPAMD_LEARNING_PORT, SPAMD_PORT = 6379, 11333, 11334, 7830
# Without a network these would only wait for their time-outs.
_RSPAMD_OFF = (
    *("arc", "asn", "bimi", "dcc", "dkim", "dkim_signing", "dmarc", "emails", "fuzzy_check", "greylist", "hfilter"),
    *("history_redis", "mid", "multimap", "mx_check", "neural", "ratelimit", "rbl", "replies", "reputation"),
    *("rspamd_update", "spf", "surbl", "url_redirector", "whitelist"),
)
_RSPAMD_SETTINGS = {f"{module}.conf": "enabled = false;" for module in _RSPAMD_OFF} | {
    "redis.conf": 'servers = "127.0.0.1";',
    "options.inc": 'dns { nameserver = ["127.0.0.1"]; timeout = 0.01s; retransmits = 0; }',
    "logging.inc": 'level = "error";',
    "worker-normal.inc": f"count = {CORES};",
}
_RSPAMD_SETTLING_SECONDS = 10


@contextmanager
def daemon(port, *command):
    with subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while not _is_open(port):
                if process.poll() is not None:
                    raise SystemExit(f"{command[0]} did not start")
                time.sleep(0.05)
            yield process
        finally:
            process.terminate()


def _is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def train_bogofilter(mail, words):
    for label, option in (("spam", "-s"), ("ham", "-n")):
        run("bogofilter", "-d", words, "-b", option, stdin=listing(files_in(mail / label)))


def bogofilter_command(setting):
    return ["bogofilter", "-d", setting.kept("bogofilter", partial(train_bogofilter, setting.training))]


def bogofilter(setting, files):
    """A job that judges `files`. Like mailguard's, its output goes to a file."""
    command = [*bogofilter_command(setting), "-b", "-T"]

    def judge(share):
        with tempfile.TemporaryFile() as output:
            run(*command, stdin=share, allowed=(0, 1, 2), stdout=output)
            assert output.tell() >= len(share)

    shares = [listing(files[start::CORES]) for start in range(min(CORES, len(files)))]
    return partial(at_once, CORES, judge, shares)


def at_once(threads, function, items):
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))


@contextmanager
def rspamd(setting):
    """Gives a function that judges files. The daemon's start is not timed."""

    def judge(files):
        replies = at_once(4 * CORES, partial(_post, _RSPAMD_PORT, "/checkv2"), files)
        assert sum("score" in json.loads(reply) for reply in replies) > 0.99 * len(files)

    with _rspamd_running(setting.kept("rspamd", partial(_train_rspamd, setting.training))):
        yield judge


def _train_rspamd(mail, home):
    (home / "local.d").mkdir()
    for name, text in _RSPAMD_SETTINGS.items():
        (home / "local.d" / name).write_text(f"{text}\n")
    with _rspamd_running(home):
        for label in ("spam", "ham"):
            at_once(4 * CORES, partial(_post, _RSPAMD_LEARNING_PORT, f"/learn{label}"), files_in(mail / label))
        run("redis-cli", "save")


@contextmanager
def _rspamd_running(home):
    folders = (f"--var={name}={home}" for name in ("LOCAL_CONFDIR", "DBDIR", "RUNDIR", "LOGDIR"))
    with ExitStack() as running:
        running.enter_context(daemon(_REDIS_PORT, "redis-server", "--bind", "127.0.0.1", "--save", "", "--dir", home))
        running.enter_context(daemon(_RSPAMD_LEARNING_PORT, "rspamd", "--no-fork", "--insecure", *folders))
        # It is much slower until it has compiled and loaded its regular expressions.
        compiled = None
        while not compiled or compiled != set(home.glob("*.hs*")) or any(home.glob("*.new")):
            compiled = set(home.glob("*.hs*"))
            time.sleep(_RSPAMD_SETTLING_SECONDS)
        yield


def _post(port, route, file):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("POST", route, file.read_bytes())
    with connection.getresponse() as reply:
        return reply.read()


def train_spamassassin(mail, home):
    home.chmod(0o777)  # spamd gives up being root
    for label in ("spam", "ham"):
        run("sa-learn", *_spamassassin_options(home), f"--{label}", mail / label)


def spamassassin_options(setting):
    return _spamassassin_options(setting.kept("spamassassin", partial(train_spamassassin, setting.training)))


def _spamassassin_options(home):
    return ["-L", f"--cf=bayes_path {home}/bayes", "--cf=bayes_file_mode 0777", "--cf=bayes_auto_learn 0"]


def spamd(setting):
    options = ["--nouser-config", "--username=nobody", "--syslog=null", f"--listen=127.0.0.1:{SPAMD_PORT}"]
    children = [f"--min-children={CORES}", f"--max-children={CORES}"]
    return daemon(SPAMD_PORT, "spamd", *options, *children, *spamassassin_options(setting))


def spamc(port, files, *, clients=2 * CORES):
    """Have each file tagged by a spamc of its own, as a delivery agent would. Gives the number of failures."""
    each = f'spamc -F /dev/null -x -s 256000000 -d 127.0.0.1 -p {port} < "$file" > /dev/null'
    script = f"while read -r file; do {each} || echo failed; done"
    shares = [listing(files[start::clients]) for start in range(clients)]
    return b"".join(at_once(clients, lambda share: run("sh", "-c", script, stdin=share), shares)).count(b"failed")
