"""Training `spambase-svm`."""

from mailguard.spambase import is_spambase
from mailguard.training import spambase_trainer
from mailguard.training.svm import svm_part

COSTLY = True
NEEDS, TABLE = spambase_trainer.NEEDS, spambase_trainer.TABLE
VOTE = None

_trainer = spambase_trainer.SpambaseTrainer(lambda inputs, is_spam, run: svm_part(inputs, is_spam))
fit, fit_table, suits = _trainer.fit, _trainer.fit_table, is_spambase
