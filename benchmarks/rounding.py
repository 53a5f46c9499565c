"""How many verdicts the networks' 8-bit layers change, against their float32 exports."""

from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import typer

from mailguard.bundle import SHIPPED, Bundle, load_bundle
from mailguard.message import Message
from mailguard.scanner import Scanner
from mailguard.training import export
from mailguard.training.examples import Example, Run
from mailguard.training.fitting import fit_bundle
from mailguard.training.shipped.mail_sources import MailSources
from mailguard.training.shipped.picture_sources import LEFT_OUT_HAM, LEFT_OUT_SPAM, left_out


def main(data: Path) -> None:
    shipped, pictures = load_bundle(SHIPPED), left_out(data / "images", LEFT_OUT_SPAM + LEFT_OUT_HAM, testing=True)
    exact = shipped.parts["cnn-cbam-svm"].exact_network
    _compare(shipped, "cnn-cbam-svm", exact, [Message(pictures=[picture]) for picture in pictures])

    # No model keeps a float32 copy of dnn-cnn, so one is trained here and its copy caught on the way.
    sources, exports, real = MailSources(data / "mail"), [], export.export
    examples = [Example(one.message, one.is_spam) for one in sources.read("spamassassin/train")]
    with patch.object(export, "export", lambda *arguments: exports.append(real(*arguments)) or exports[-1]):
        trained = fit_bundle(examples, Run(epochs=2), method="dnn-cnn")
    _compare(trained, "dnn-cnn", exports[-1].exact, [one.message for one in sources.read("spamassassin/test", "today")])


def _compare(bundle: Bundle, method: str, exact: bytes | None, messages: list[Message]) -> None:
    unrounded = replace(bundle, parts={method: replace(bundle.parts[method], network=exact)})
    ours, theirs = (Scanner(one, method=method).judge(messages) for one in (bundle, unrounded))
    changed = sum(one.verdict != other.verdict for one, other in zip(ours, theirs, strict=True))
    print(f"{method}: {changed} of {len(messages):,} verdicts change", flush=True)


if __name__ == "__main__":
    typer.run(main)
