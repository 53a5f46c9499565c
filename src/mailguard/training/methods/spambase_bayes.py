"""Training `spambase-bayes`."""

from mailguard.arrays import Flags, Floats
from mailguard.bundle import Part
from mailguard.spambase import is_spambase
from mailguard.training import spambase_trainer
from mailguard.training.examples import Run

COSTLY = False
NEEDS, TABLE = spambase_trainer.NEEDS, spambase_trainer.TABLE
VOTE = None


def _naive_bayes(inputs: Floats, is_spam: Flags, run: Run) -> Part:
    from sklearn.naive_bayes import GaussianNB

    model = GaussianNB().fit(inputs, is_spam)
    # scikit-learn smooths in proportion to the largest variance, which is no help if all are zero.
    return Part(arrays={"means": model.theta_, "variances": model.var_ + 1e-12, "priors": model.class_prior_})


_trainer = spambase_trainer.SpambaseTrainer(_naive_bayes)
fit, fit_table, suits = _trainer.fit, _trainer.fit_table, is_spambase
