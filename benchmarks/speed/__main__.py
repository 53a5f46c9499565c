"""mailguard's speed as a whole process, beside bogofilter, rspamd and SpamAssassin.

    sudo .venv/bin/python benchmarks/speed DATA [SECTION...] [--work DIR] [--peers NAME...] [--rounds N]

DATA holds mail/ and images/. It needs Debian's bogofilter, rspamd, redis-server, spamassassin, spamd, spamc,
dovecot-imapd and iproute2. Everything runs in a network namespace that has only loopback, so the peers judge content
alone. They learn from mail/spamassassin/train, once: --work keeps what they have learned, and the inputs.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import commands
import delivering
import networks
import scans
from setting import PEERS, Setting

SECTIONS = {
    "scan": scans.mixed_mail,
    "kinds": scans.kinds_of_mail,
    "scaling": scans.scaling,
    "networks": networks.throughput,
    "filter": delivering.one_message,
    "serve": delivering.throughput,
    "soak": delivering.soak,
    "imap": commands.imap,
    "learn": commands.learn,
    "train": commands.train,
    "eval": commands.evaluate,
}
_ISOLATED = "MAILGUARD_BENCHMARK_ISOLATED"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)}; by default all")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "mailguard-speed"))
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--rounds", type=int, default=5, help="of which the median counts; slow runs have one")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section {', '.join(sorted(unknown))}")
    if not os.environ.get(_ISOLATED):
        command = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, *sys.argv]
        os.execvpe(command[0], command, os.environ | {_ISOLATED: "1"})
    sys.stdout.reconfigure(line_buffering=True)
    for name in options.sections or SECTIONS:
        print(f"== {name} (load {os.getloadavg()[0]:.1f})")
        with tempfile.TemporaryDirectory() as home:
            os.environ["MAILGUARD_HOME"] = home
            SECTIONS[name](Setting(options.data.absolute(), options.work.absolute(), options.peers, options.rounds))


main()
