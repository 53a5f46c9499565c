"""`mailguard status`."""

from pathlib import Path

from mailguard import home
from mailguard.bundle import SHIPPED, active_folder, load_bundle
from mailguard.config import load_config
from mailguard.learning import load_lessons
from mailguard.state import open_state
from mailguard.training.tally import Tally
from mailguard_cli.model_text import cut_offs_line, tally_line
from mailguard_cli.options import ModelOption
from mailguard_cli.terminal import say


def command(model: ModelOption = None) -> None:
    """Show which model is active, what it has learned, and where its files are."""
    folder = model or active_folder()
    bundle, config = load_bundle(folder), load_config()
    with open_state(create=False) as state:
        lessons = load_lessons(state)
    notes, spam = bundle.notes, sum(lessons.labels.values())
    if "trained" in notes:
        start = "from scratch" if notes["from_scratch"] else "on top of the shipped one"
        say(f"Model:          trained {start} on {notes['trained']}")
        say(f"Trained on:     {notes['ham']:,} legitimate, {notes['spam']:,} spam")
        say(f"Its check:      {tally_line(Tally(**notes['held_back']))}")
    elif folder == SHIPPED:
        say("Model:          the shipped one; `mailguard train` fits it to your mail")
    say(f"Method:         {bundle.default_method} (it has {', '.join(bundle.decisions)})")
    say(f"Cut-offs:       {cut_offs_line(bundle)}")
    say(f"Corrections:    {spam:,} spam, {len(lessons.labels) - spam:,} legitimate")
    say(f"Correspondents: {len(lessons.correspondents):,}")
    say(f"Lists:          {len(config.allow):,} allowed, {len(config.block):,} blocked")
    say(f"Model folder:   {folder}")
    say(f"State file:     {_located(home.state_file())}")
    say(f"Config file:    {_located(home.config_file())}")


def _located(path: Path) -> str:
    return str(path) if path.exists() else f"{path} (not there yet)"
