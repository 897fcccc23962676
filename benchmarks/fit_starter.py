"""Fits the starter's general settings on training rows, and writes corpus/starter/fitted.npz.

python benchmarks/fit_starter.py --data FOLDER
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import faiss
import numpy as np
from labelled import COCO_TRAINING_ROWS, Labelled, coco_words, labelled

from kintag.annotation.arrays import Bools, Floats, Ints
from kintag.annotation.calibration import fit_calibration, surprise
from kintag.annotation.kin_library import BACKGROUND
from kintag.annotation.kin_starter import implied
from kintag.annotation.learning import LEAST_STRENGTH, distinctive, learn
from kintag.annotation.proposals import RESTARTS, refined
from kintag.annotation.records import Query
from kintag.annotation.starter import Starter, calibration_names, views
from kintag.corpus.starter.loading import FITTED, load_starter
from kintag.corpus.starter.matching import place
from kintag.evaluation.measures import average_precision
from kintag.settings import Settings

LIST_SIZES = (80, 80, 80, 80, 80, 80, 30, 8, 2)
LIBRARY_SIZES = (20, 20, 100, 100, *[BACKGROUND] * 6)
TRAINING_SETS = ("corel5k", "flickr8k")
CLUSTERS = 100
SUBJECT = 0.7
JUDGED = Path(__file__).with_name("judged.jsonl")


class Example(NamedTuple):
    query: Query
    words: Ints
    present: Bools
    judged: bool


def examples(data: Path, coco: Labelled, words: Ints, truth: Bools) -> Iterator[Example]:
    """COCO's labels, and the model-labelled verdicts on other words in judged.jsonl."""
    for query, present in zip(coco.queries, truth, strict=True):
        yield Example(query, words, present, judged=False)
    verdicts = [json.loads(line) for line in JUDGED.read_text().splitlines()]
    for manifest, group in groupby(verdicts, itemgetter("manifest")):
        judged = list(group)
        queries = labelled(data / manifest, [each["row"] for each in judged]).queries
        for query, each in zip(queries, judged, strict=True):
            said = {place(word): word in each["right"] for word in each["right"] + each["wrong"]}
            said.pop(None, None)
            yield Example(query, np.array(list(said)), np.array(list(said.values())), judged=True)


def calibrations(
    starter: Starter, training: Iterable[Example], listable: Ints
) -> dict[str, Floats]:
    """Each word also stands in for one that the starter lacks, with its prompt alone."""
    random = np.random.default_rng(0)
    evidence, labels = defaultdict[str, list[Floats]](list), defaultdict[str, list[Bools]](list)
    for query, words, present, judged in training:
        if not judged:
            chosen = random.permutation(len(words))[: random.choice(LIST_SIZES)]
            words, present = words[chosen], present[chosen]
        # "person" is in half the photos, which no word without scenes is taken to be.
        kinds = (~starter.settings[words], starter.settings[words], words != starter.person)
        named = np.setdiff1d(listable, words) if judged else words[:0]
        listed = starter.listed(named, starter.prompts[words], closed=True)
        for photo in (views(query), views(query)[:1]):
            known, other = starter.evidence(photo, listed)
            found = (known[:, words], known[:, words], other)
            # The evidence for a closed list is that for all words, and then some more kinds.
            for closed, end in ((True, None), (False, -5 if len(photo) > 1 else -2)):
                names = calibration_names(len(photo) > 1, closed)
                for name, each, kept in zip(names, found, kinds, strict=True):
                    # A photo's judged words are all plausible, which makes them no natural list.
                    if closed and judged and not name.startswith("settings"):
                        continue
                    evidence[name].append(each[:end, kept])
                    labels[name].append(present[kept])
    fitted: dict[str, Floats] = {}
    for name in evidence:
        # Few settings are labelled, so theirs starts from the calibration of things.
        start = fitted.get(name.replace("settings", "things"))
        pooled = np.hstack(evidence[name]), np.hstack(labels[name])
        fitted[name] = fit_calibration(*pooled, start, 1 if start is None else 20)
    return fitted


def best_restart(starter: Starter, coco: Labelled, words: Ints, truth: Bools) -> Floats:
    before = np.stack([starter.probabilities(views(query)) for query in coco.queries])

    def loss(c: float) -> float:
        after = np.stack(
            [implied(starter, row) for row in refined(before, starter.cooccurrence, c)]
        )
        return surprise(after[:, words], truth)

    return np.array([min(RESTARTS, key=loss)], np.float32)


def stand_ins(photos: Floats, count: int) -> Floats:
    """Typical photos: the means of clusters, each of several."""
    kmeans = faiss.Kmeans(photos.shape[1], count, niter=15, min_points_per_centroid=1)
    kmeans.train(photos)
    sizes = np.bincount(kmeans.assign(photos)[1], minlength=count)
    return np.asarray(kmeans.centroids)[sizes >= 4]


def learning_calibration(vectors: Floats, truth: Bools, typical: Floats) -> Floats:
    """From trials in which a word is taught by five photos, in libraries of several sizes.

    People teach what a photo is about, so words for side objects, which rank badly, are left out.
    """
    random = np.random.default_rng(0)
    evidence, labels = [], []
    for present in truth.T[truth.sum(axis=0) >= 9]:
        trials = []
        for size in LIBRARY_SIZES:
            taught = random.choice(np.flatnonzero(present), 5, replace=False)
            others = random.permutation(np.setdiff1d(np.arange(len(vectors)), taught))
            untagged = np.vstack([vectors[others[:size]], typical])
            learnt = learn(vectors[taught], vectors[:0], untagged)
            trials.append((learnt.evidence(vectors[others]), present[others], learnt.strength))
        if np.mean([average_precision(found[0], true) for found, true, _ in trials]) > SUBJECT:
            applied = [(found, true) for found, true, held in trials if held > LEAST_STRENGTH]
            # The many photos that score low would flatten the curve where it decides.
            evidence += [found[:, found[0] > 0.5] for found, _ in applied]
            labels += [true[found[0] > 0.5] for found, true in applied]
    return fit_calibration(np.hstack(evidence), np.hstack(labels), strength=0.01)


def for_learning(data: Path, coco: Labelled, truth: Bools) -> dict[str, Floats]:
    corel, flickr = (labelled(data / name / "train.jsonl", slice(None)) for name in TRAINING_SETS)
    sets = [np.stack([views(query)[0] for query in each.queries]) for each in (coco, corel, flickr)]
    typical = np.vstack([stand_ins(photos, CLUSTERS) for photos in sets])
    centre = np.mean([photos.mean(axis=0) for photos in sets], axis=0)
    learnt = learning_calibration(distinctive(sets[0], centre), truth, distinctive(typical, centre))
    return {"centre": centre, "stand-ins": typical, "learnt": learnt}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    coco = labelled(data / "coco" / "test.jsonl", slice(COCO_TRAINING_ROWS))
    places = coco_words(data)
    words = np.array(list(places.values()))
    truth = np.array([[word in row["keywords"] for word in places] for row in coco.rows])
    starter = load_starter(Settings.load().cache)
    fitted = calibrations(starter, examples(data, coco, words, truth), words)
    fitted["c"] = best_restart(replace(starter, fitted=fitted), coco, words, truth)
    np.savez(FITTED, allow_pickle=False, **fitted, **for_learning(data, coco, truth))


if __name__ == "__main__":
    main()
