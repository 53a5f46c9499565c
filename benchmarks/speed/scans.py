"""`mailguard scan`."""

import json
import re
import tempfile
from collections import Counter
from email.message import EmailMessage
from functools import partial

import peers
from setting import CORES, MAILGUARD, MIXED, files_in, run, sample, seconds

SPAMASSASSIN_SAMPLE = 300
PICTURE_SAMPLE = 60
HTML_SETS = ("marketing-*", "news-adobe-dev", "news-humboldt", "newsletter-html-*", "templates-*", "wording-*-html")


def scan(*arguments):
    with tempfile.TemporaryFile() as output:
        run(MAILGUARD, "scan", "--json", *arguments, stdout=output)
        output.seek(0)
        return output.read()


def results(*arguments):
    return [json.loads(line) for line in scan(*arguments).splitlines()]


def mixed_mail(setting):
    folders = setting.folders(*MIXED)
    files = files_in(*folders)
    print(f"{len(files):,} messages, {sum(file.stat().st_size for file in files) / 1e6:.0f} MB, {CORES} cores")
    jobs = {"mailguard": partial(scan, *folders), "mailguard --no-ocr": partial(scan, "--no-ocr", *folders)}
    if "bogofilter" in setting.peers:
        jobs["bogofilter"] = peers.bogofilter(setting, files)
    usual = results(*folders)
    rates = {name: len(files) / taken for name, taken in setting.medians(jobs).items()}
    thorough = []
    rates["mailguard --all-scores"] = len(files) / seconds(lambda: thorough.append(scan("--all-scores", *folders)))
    if "rspamd" in setting.peers:
        with peers.rspamd(setting) as judge:
            rates["rspamd"] = len(files) / seconds(partial(judge, files))
    if "spamassassin" in setting.peers:
        with peers.spamd(setting):
            job = partial(peers.spamc, peers.SPAMD_PORT, sample(files, SPAMASSASSIN_SAMPLE))
            rates[f"spamd, on a sample of {SPAMASSASSIN_SAMPLE}"] = SPAMASSASSIN_SAMPLE / seconds(job)
    for name, rate in rates.items():
        print(f"{name:28}{rate:7,.0f} a second; mailguard is {rates['mailguard'] / rate:.2f}x that")
    _report_skipping(usual, [json.loads(line) for line in thorough[0].splitlines()])


def _report_skipping(usual, thorough):
    differing = sum(one["verdict"] != other["verdict"] for one, other in zip(usual, thorough, strict=True))
    print(f"{differing} of {len(usual):,} verdicts differ from those of --all-scores")
    ran, could = (Counter(name for row in rows for name in row["scores"]) for rows in (usual, thorough))
    for name, opinions in could.items():
        print(f"{name:14}skipped on {1 - ran[name] / opinions:.1%} of the {opinions:,} that it has an opinion on")


def kinds_of_mail(setting):
    """Each kind is a path for mailguard, and the same messages as files for bogofilter."""
    mixed = files_in(*setting.folders(*MIXED))
    html = [folder for name in HTML_SETS for folder in (setting.data / "mail/commercial").glob(name)]
    kinds = {
        "not trained on": setting.folders("spamassassin/test"),
        "text-heavy": setting.folders("enron"),
        "HTML-heavy": html,
        "picture-heavy": [setting.kept("pictures", partial(_write_picture_mail, setting.data / "images"))],
    }
    inputs = {name: (paths, files_in(*paths)) for name, paths in kinds.items()} | {
        "mixed, as a Maildir": ([setting.kept("maildir", partial(_write_maildir, mixed))], mixed),
        "mixed, as one mbox": ([setting.kept("mbox", partial(_write_mbox, mixed))], mixed),
        "one message": (sample(mixed, 1),) * 2,
    }
    for name, (paths, files) in inputs.items():
        jobs = {"mailguard": partial(scan, *paths)}
        if "bogofilter" in setting.peers:
            jobs["bogofilter"] = peers.bogofilter(setting, files)
        taken = setting.medians(jobs)
        rates = ", ".join(f"{who} {spent:.3f} s ({len(files) / spent:,.0f} a second)" for who, spent in taken.items())
        ratio = f": {taken['bogofilter'] / taken['mailguard']:.2f}x" if "bogofilter" in taken else ""
        print(f"{name}, {len(files):,}: {rates}{ratio}")


def scaling(setting):
    folders = setting.folders(*MIXED)
    taken = setting.medians({jobs: partial(scan, "--jobs", jobs, *folders) for jobs in (1, 2)})
    print(f"one worker {taken[1]:.2f} s, two {taken[2]:.2f} s: {taken[1] / taken[2]:.2f}x")
    files = files_in(*folders)
    once = setting.kept("maildir", partial(_write_maildir, files))
    tenfold = setting.kept("tenfold", partial(_write_maildir, files * 10))
    short, long = setting.medians({"once": partial(scan, once)})["once"], seconds(partial(scan, tenfold))
    print(f"{len(files):,} messages {short:.2f} s, ten times as many {long:.2f} s: {long / short:.1f}x")


def _write_maildir(files, folder):
    (folder / "cur").mkdir()
    for number, file in enumerate(files):
        (folder / "cur" / f"{number:07}.benchmark:2,S").write_bytes(file.read_bytes())


def _write_mbox(files, folder):
    with (folder / "Inbox").open("wb") as mbox:
        for file in files:
            raw = re.sub(rb"(?m)^(?=>*From )", b">", re.sub(rb"\AFrom .*\n", b"", file.read_bytes()))
            mbox.write(b"From someone@example.org Mon Dec 14 12:00:00 2026\n%b\n\n" % raw.rstrip(b"\n"))


def _write_picture_mail(images, folder):
    """A picture each and hardly any text, so that the picture network can seldom be skipped."""
    for number, file in enumerate(sample(files_in(images / "ish", images / "everyday-fullsize"), PICTURE_SAMPLE)):
        message = EmailMessage()
        message["From"], message["Subject"] = "someone@example.org", f"Picture {number}"
        message.set_content("Have a look.")
        message.add_attachment(file.read_bytes(), "image", "jpeg", filename=file.name)
        (folder / f"{number}.eml").write_bytes(message.as_bytes())
