"""Training `woa-mlp`: as `epo-mlp`, with whales for penguins."""

from functools import partial

from mailguard.spambase import is_spambase
from mailguard.training import spambase_trainer
from mailguard.training.perceptron import choose_features, perceptron_part
from mailguard.training.swarms import whale_step

COSTLY = True
NEEDS, TABLE = spambase_trainer.NEEDS, spambase_trainer.TABLE
VOTE = None

_trainer = spambase_trainer.SpambaseTrainer(perceptron_part, partial(choose_features, step=whale_step))
fit, fit_table, suits = _trainer.fit, _trainer.fit_table, is_spambase
