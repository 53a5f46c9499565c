"""Training `dnn-cnn`: the commonest words, a random forest's pick of them, then the network."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mailguard.arrays import Flags, Floats
from mailguard.bundle import Part
from mailguard.detectors.dnn_cnn import WORDS, count_words, network_input, words_of
from mailguard.errors import TrainingError
from mailguard.fusion import Calibration, Vote
from mailguard.table import Table
from mailguard.training.examples import Example, Run, balanced, labels_of, smaller_class, weights_of
from mailguard.training.word_tables import counts_substrings, counts_words

MIN_EACH = 8
# A new network forgets all that the shipped one knows and takes minutes, so it has to have plenty to learn from.
MIN_EACH_TO_REPLACE = 2500
COSTLY = True
NEEDS = f"{MIN_EACH + 2} legitimate and {MIN_EACH + 2} spam messages with text"
VOTE: Vote | None = Vote(weight=0.25, lowest=-6, highest=6)
TABLE = "word counts under a header of the words"
suits = counts_words

COMMON_WORDS = 3000
BATCH = 32
EPOCHS = 6
MIN_STEPS, MAX_STEPS = 40, 2000
# Hiding words at random keeps eight million weights from learning the messages by heart.
WORD_DROPOUT = 0.25
LABEL_SMOOTHING = 0.01
SAMPLES_FOR_EXPORT = 512


def fit(examples: Sequence[Example], run: Run, base: Part | None) -> Part | None:
    examples = [example for example in examples if example.message.subject or example.message.text]
    is_spam = labels_of(examples)
    if smaller_class(is_spam) < (MIN_EACH_TO_REPLACE if base else MIN_EACH):
        return base
    texts = [words_of(example.message) for example in examples]
    frequency = Counter(word for words in texts for word in dict.fromkeys(words))
    common = [word for word, _ in frequency.most_common(COMMON_WORDS)]
    counts = count_words(texts, {word: column for column, word in enumerate(common)}, len(common))
    return fit_counts(counts, [word.decode() for word in common], is_spam, weights_of(examples), run)


def fit_table(table: Table, run: Run) -> Part:
    if (table.values < 0).any():
        raise TrainingError("dnn-cnn needs counts, and this table has negative numbers. Choose another --method.")
    part = fit_counts(table.values, table.columns, table.is_spam, np.ones(len(table)), run)
    return replace(part, settings={**part.settings, "substrings": counts_substrings(table)})


def fit_counts(counts: Floats, words: Sequence[str], is_spam: Flags, weights: Floats, run: Run) -> Part:
    """Train on a table with a column for each of `words`."""
    run.progress("Choosing words for dnn-cnn", 0, None)
    from sklearn.ensemble import RandomForestClassifier

    from mailguard.training import networks, onnx_layouts
    from mailguard.training.backend import keras
    from mailguard.training.descent import descend
    from mailguard.training.export import export

    weights = balanced(is_spam, weights)
    forest = RandomForestClassifier(random_state=run.seed, n_jobs=-1).fit(counts, is_spam, weights)
    chosen = np.argsort(-forest.feature_importances_, kind="stable")[:WORDS]
    inputs = network_input(np.pad(counts[:, chosen], ((0, 0), (0, WORDS - len(chosen)))))
    targets = np.where(is_spam, 1 - LABEL_SMOOTHING, LABEL_SMOOTHING)

    def batch(step: int) -> tuple[Floats, Floats]:
        random = np.random.default_rng([run.seed, step])
        rows = random.choice(len(inputs), BATCH, p=weights / weights.sum())
        kept = random.random((BATCH, WORDS, 1)) >= random.uniform(0, 2 * WORD_DROPOUT, (BATCH, 1, 1))
        return inputs[rows] * kept, targets[rows]

    keras.utils.set_random_seed(run.seed)
    network = networks.dnn_cnn(WORDS)
    steps = int(np.clip((run.epochs or EPOCHS) * len(inputs) // BATCH, MIN_STEPS, None if run.epochs else MAX_STEPS))
    descend(
        network,
        batch,
        steps=steps,
        stage="Training dnn-cnn",
        progress=run.progress,
        learning_rate=0.0005,
        record=run.record,
    )
    samples = inputs[np.random.default_rng(run.seed).permutation(len(inputs))[:SAMPLES_FOR_EXPORT]]
    return Part(
        settings={"vocabulary": [words[column] for column in chosen]},
        network=export(network, onnx_layouts.dnn_cnn, samples).compact,
        calibration=Calibration(),
    )
