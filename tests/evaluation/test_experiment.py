from dataclasses import replace

import numpy as np
import pytest

from mailguard.bundle import SHIPPED, load_bundle
from mailguard.evaluation import summary
from mailguard.evaluation.datasets import MailSet, TableSet
from mailguard.evaluation.experiment import Experiment
from mailguard.evaluation.plan import Plan
from mailguard.message import parse
from mailguard.table import Table
from mailguard.training import personal, swarms
from mailguard.training.examples import Example, Run
from sample_mail import sample


def experiment(data, plan, **options):
    groups = plan.groups(data)
    return Experiment(data, groups, plan.splits(data, groups), fixed=plan.fixed, **options)


def noise(rows, columns, copies):
    random = np.random.default_rng(0)
    values, is_spam = random.poisson(1, (rows, columns)).astype(np.float32), random.random(rows) < 0.5
    table = Table([f"c{column}" for column in range(columns)], values, is_spam, np.arange(rows))
    return table.rows(np.tile(np.arange(rows), copies))


def mail(each, **options):
    return MailSet([Example(parse(sample(spam, n, **options)), spam) for spam in (False, True) for n in range(each)])


def auc(data, method, plan):
    return experiment(data, plan).evaluate([method])[0].overall.estimates["auc"].value


def test_random_labels_on_duplicated_noise_are_learned_only_with_the_plain_split():
    data = TableSet(noise(200, 2000, copies=3))
    assert auc(data, "spambase-svm", Plan(folds=3)) == pytest.approx(0.5, abs=0.12)
    assert auc(data, "spambase-svm", Plan(folds=3, plain=True)) > 0.9


def test_choosing_features_does_not_learn_random_labels(monkeypatch):
    monkeypatch.setattr(swarms, "AGENTS", 4)
    assert auc(TableSet(noise(300, 40, copies=2)), "epo-mlp", Plan(folds=2)) == pytest.approx(0.5, abs=0.12)


def test_the_test_part_has_no_say_in_the_answers_to_its_other_rows(monkeypatch):
    monkeypatch.setattr(swarms, "AGENTS", 2)
    table = noise(120, 10, copies=1)
    honest = experiment(TableSet(table), Plan(test_share=0.3))
    tested = honest.splits[0].test
    values, is_spam = table.values.copy(), table.is_spam.copy()
    values[tested[10:]] += 1000
    is_spam[tested] ^= True
    tampered = replace(honest, data=TableSet(replace(table, values=values, is_spam=is_spam)))
    [before], [after] = (one.evaluate(["epo-mlp"]) for one in (honest, tampered))
    assert before.answers.scores[:10] == pytest.approx(after.answers.scores[:10])
    assert before.folds[0].curves == after.folds[0].curves


def test_each_fold_is_a_whole_training_on_its_own_part(monkeypatch):
    trained, train = [], personal.train

    def spy(examples, run, **options):
        trained.append({example.message.fingerprint for example in examples})
        return train(examples, run, **options)

    monkeypatch.setattr(personal, "train", spy)
    ours = experiment(data := mail(30), Plan(folds=2), model=load_bundle(SHIPPED))
    ours.evaluate(["fused"])
    assert trained == [{data.item(row).message.fingerprint for row in split.train} for split in ours.splits]


def test_no_detector_is_skipped():
    judgements = mail(3, picture=True).judge(bundle := load_bundle(SHIPPED), "fused", np.arange(6), Run())
    assert [set(judgement.scores) for judgement in judgements] == [set(bundle.decisions["fused"].votes)] * 6


def test_a_model_that_has_seen_the_data_is_named():
    data = mail(20)
    bundle = data.fit("ngram", np.arange(5, 35), Run(), None)
    evaluations = experiment(data, Plan(fixed=True), model=bundle).evaluate(["ngram"])
    assert "has seen 30 of the tested messages" in summary.caveats(evaluations, data.noun)[0]


def test_an_interrupted_run_resumes_to_the_same_figures(home):
    def interrupt(method, number, was_saved):
        if number == 2:
            raise KeyboardInterrupt

    def finish(data, plan):
        resumed, ours = [], experiment(data, plan)
        [evaluation] = ours.evaluate(["spambase-mlp"], lambda method, number, was_saved: resumed.append(was_saved))
        ours.saved.discard()
        return resumed, summary.record(evaluation)

    table, plan = noise(60, 5, copies=1), Plan(folds=3)
    _, uninterrupted = finish(TableSet(table), plan)
    with pytest.raises(KeyboardInterrupt):
        experiment(TableSet(table), plan).evaluate(["spambase-mlp"], interrupt)
    assert finish(TableSet(replace(table, values=table.values + 1)), plan)[0] == [False] * 3
    assert finish(TableSet(table), replace(plan, seed=1))[0] == [False] * 3
    assert finish(TableSet(table), plan) == ([True, True, False], uninterrupted)
    assert not list(home.iterdir())
