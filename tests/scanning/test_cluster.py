"""`scan --scheduler` on a cluster of two processes on loopback."""

import json
import os
import signal
import subprocess
import sys

import pytest

from mailguard.cluster import scan_on_cluster
from mailguard.errors import MailguardError
from mailguard.sources.discovery import SHARD_FILES
from sample_mail import assert_one_line_failure, rows, sample, write_files

distributed = pytest.importorskip("distributed", reason="install mailguard[cluster]")


@pytest.fixture(scope="module")
def client():
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **settings) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def test_a_worker_that_cannot_read_the_mail_is_named(client, tmp_path):
    with pytest.raises(MailguardError, match="cannot read"):
        list(scan_on_cluster(client.scheduler.address, None, [], [tmp_path / "not mounted"]))


def test_a_worker_killed_midway_changes_no_result(client, mailguard, tmp_path):
    some = [sample(number % 2, number) for number in range(50)]
    mail = write_files(tmp_path / "mail", some * (9 * SHARD_FILES // len(some)))
    expected = rows(mailguard("scan", mail, "--json", "--method", "ngram"))
    options = ["--json", "--method", "ngram", "--scheduler", client.scheduler.address]
    command = [sys.executable, "-m", "mailguard_cli", "scan", mail.name, *options]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as scan:
        # The first shard's rows overfill the pipe, so the scan waits there with the last shards not yet handed out.
        lines = [scan.stdout.readline()]
        holder = next(workers[0] for key, workers in client.who_has().items() if key.startswith("bytes"))
        os.kill(client.run(os.getpid)[holder], signal.SIGKILL)
        lines += scan.stdout
    assert scan.returncode == 0
    assert [json.loads(line) for line in lines] == expected


def test_what_a_cluster_cannot_do_is_one_line(mailguard, tmp_path):
    assert_one_line_failure(mailguard("scan", "-", "--scheduler", "127.0.0.1:1"), "standard input")
    assert_one_line_failure(mailguard("scan", tmp_path, "--scheduler", "127.0.0.1:1", "--move-spam"), "Choose one")
    assert_one_line_failure(mailguard("scan", tmp_path, "--scheduler", "pigeon://127.0.0.1"), "Cannot use")
