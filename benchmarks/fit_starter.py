"""Fits the starter's general settings on training rows, and writes corpus/starter/fitted.json.

python benchmarks/fit_starter.py --data FOLDER
"""

import argparse
import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from labelled import COCO_TRAINING_ROWS, Labelled, labelled

from kintag.annotation.arrays import Bools, Floats, Ints
from kintag.annotation.calibration import fit_calibration, log_odds
from kintag.annotation.kin_library import BACKGROUND
from kintag.annotation.kin_starter import implied
from kintag.annotation.learning import LEAST_STRENGTH, distinctive, learn
from kintag.annotation.proposals import refined
from kintag.annotation.starter import Listed, Starter, calibration_names, views
from kintag.corpus.starter.loading import FITTED, load_starter
from kintag.corpus.starter.matching import place
from kintag.settings import Settings

RESTARTS = (0.3, 0.5, 0.7, 0.8, 0.9, 0.95)
LIST_SIZES = (80, 80, 80, 30, 8, 2)
EPISODES = 12


def truth_of(coco: Labelled, synonyms: dict[str, str]) -> tuple[Ints, Bools]:
    """The starter's words that are labelled, and the labels, (photos, words)."""
    names = sorted({word for row in coco.rows for word in row["keywords"]})
    places = {synonyms.get(name, name): place(name) for name in [*synonyms, *names] if place(name)}
    truth = [[name in row["keywords"] for name in places] for row in coco.rows]
    return np.array(list(places.values())), np.array(truth)


def calibrations(starter: Starter, coco: Labelled, words: Ints, truth: Bools) -> dict[str, Floats]:
    """Each word stands in for one that the starter lacks too, with its prompt alone."""
    random = np.random.default_rng(0)
    evidence, labels = defaultdict[str, list[Floats]](list), defaultdict[str, list[Bools]](list)
    for query, present in zip(coco.queries, truth, strict=True):
        for photo in (views(query), views(query)[:1]):
            for closed in (False, True):
                size = random.choice(LIST_SIZES) if closed else len(words)
                chosen = random.permutation(len(words))[:size]
                own = Listed(words[chosen], starter.prompts[:0], closed)
                other = Listed(words[:0], starter.prompts[words[chosen]], closed)
                found = (
                    starter.evidence(photo, own)[0][:, own.known],
                    starter.evidence(photo, other)[1],
                )
                for name, each in zip(
                    calibration_names(len(photo) > 1, closed), found, strict=True
                ):
                    # "person" is in half the photos, which no word without scenes is taken to be.
                    kept = name.startswith("known") | (words[chosen] != starter.person)
                    evidence[name].append(each[:, kept])
                    labels[name].append(present[chosen][kept])
    return {
        name: fit_calibration(np.hstack(evidence[name]), np.hstack(labels[name]))
        for name in evidence
    }


def best_restart(starter: Starter, coco: Labelled, words: Ints, truth: Bools) -> Floats:
    before = np.stack([starter.probabilities(views(query)) for query in coco.queries])
    losses = []
    for c in RESTARTS:
        after = np.stack(
            [implied(starter, row) for row in refined(before, starter.cooccurrence, c)]
        )
        losses.append(np.logaddexp(0, np.where(truth, -1, 1) * log_odds(after[:, words])).mean())
    return np.array([RESTARTS[np.argmin(losses)]], np.float32)


def learning_calibration(vectors: Floats, truth: Bools) -> Floats:
    """From trials in which a word is taught by five photos, and the others are untagged."""
    random = np.random.default_rng(0)
    evidence, labels = [], []
    for present in truth.T[truth.sum(axis=0) >= 9]:
        for _ in range(EPISODES):
            taught = random.choice(np.flatnonzero(present), 5, replace=False)
            others = random.permutation(np.setdiff1d(np.arange(len(vectors)), taught))
            learnt = learn(vectors[taught], vectors[:0], vectors[others[:BACKGROUND]])
            if learnt.strength > LEAST_STRENGTH:
                evidence.append(learnt.evidence(vectors[others]))
                labels.append(present[others])
    return fit_calibration(np.hstack(evidence), np.hstack(labels))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    coco = labelled(data / "coco" / "test.jsonl", COCO_TRAINING_ROWS)
    words, truth = truth_of(coco, json.loads((data / "coco" / "synonyms.json").read_text()))
    starter = load_starter(Settings.load().cache)
    fitted = calibrations(starter, coco, words, truth)
    fitted["c"] = best_restart(replace(starter, fitted=fitted), coco, words, truth)
    vectors = np.stack([views(query)[0] for query in coco.queries])
    fitted["centre"] = vectors.mean(axis=0)
    fitted["learnt"] = learning_calibration(distinctive(vectors, fitted["centre"]), truth)
    lines = (
        f'  "{name}": {values.astype(float).round(4).tolist()}' for name, values in fitted.items()
    )
    FITTED.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
