"""Training `spambase-mlp`: as `epo-mlp`, with no choice of features."""

from mailguard.spambase import is_spambase
from mailguard.training import spambase_trainer
from mailguard.training.perceptron import perceptron_part

COSTLY = False
NEEDS, TABLE = spambase_trainer.NEEDS, spambase_trainer.TABLE
VOTE = None

_trainer = spambase_trainer.SpambaseTrainer(perceptron_part)
fit, fit_table, suits = _trainer.fit, _trainer.fit_table, is_spambase
