"""How often each of `sender`'s facts holds, and its shipped weight, as a Markdown table."""

from pathlib import Path

import numpy as np
import typer

from mailguard.bundle import SHIPPED, load_bundle
from mailguard.sender_signals import Signal, signals_of
from mailguard.training.shipped.mail_sources import MailSources
from mailguard.training.shipped.masking import as_sent_directly, unscrubbed


def main(data: Path) -> None:
    sources, weights = MailSources(data / "mail"), load_bundle(SHIPPED).parts["sender"].settings["weights"]
    families = {"today": ["today"], "lists": [name for name in sources.training if name.startswith("lists/")]}
    columns: dict[str, list[list[Signal]]] = {}
    for family, names in families.items():
        for one in sources.read(*names):
            message = unscrubbed(as_sent_directly(one.message, one.source))
            if message.header("from").strip():
                columns.setdefault(f"{family} {'spam' if one.is_spam else 'ham'}", []).append(signals_of(message))
    print("| Fact | Weight |", *(f"{name} ({len(found):,}) |" for name, found in columns.items()))
    print("|---" * (2 + len(columns)) + "|")
    for signal in Signal:
        shares = (f"{np.mean([signal in one for one in found]):.1%} |" for found in columns.values())
        print(f"| {signal.description[0].upper()}{signal.description[1:]} | {weights[signal.name]:.1f} |", *shares)


if __name__ == "__main__":
    typer.run(main)
