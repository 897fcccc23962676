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
from kintag.annotation.impression import Photo, calibration_names, evidence, probabilities
from kintag.annotation.kin_library import BACKGROUND, HOPELESS
from kintag.annotation.kin_starter import implied
from kintag.annotation.learning import LEAST_STRENGTH, distinctive, learn
from kintag.annotation.meaning import meaning
from kintag.annotation.proposals import RESTARTS, refined
from kintag.annotation.records import Query
from kintag.annotation.starter import Starter
from kintag.corpus.starter.loading import FITTED, load_starter
from kintag.corpus.starter.matching import place
from kintag.evaluation.measures import average_precision
from kintag.settings import Settings

LIST_SIZES = (80, 80, 80, 80, 80, 80, 30, 8, 2)
LIBRARY_SIZES = (20, 20, 100, 100, *[BACKGROUND] * 6)
TRAINING_SETS = ("corel5k", "flickr8k")
CLUSTERS = 100
SUBJECT = 0.6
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
    columns, labels = defaultdict[str, list[Floats]](list), defaultdict[str, list[Bools]](list)
    for query, words, present, judged in training:
        if not judged:
            chosen = random.permutation(len(words))[: random.choice(LIST_SIZES)]
            words, present = words[chosen], present[chosen]
        # "person" is in half the photos, which no word without scenes is taken to be.
        kinds = (~starter.settings[words], starter.settings[words], words != starter.person)
        named = np.setdiff1d(listable, words) if judged else words[:0]
        listed = starter.listed(named, starter.prompts[words], closed=True)
        for photo in (views := Photo(query).views, views[:1]):
            known, other, _ = evidence(starter, photo, listed)
            found = (known[:, words], known[:, words], other)
            # The evidence for a closed list is that for all words, and then some more kinds.
            for closed, end in ((True, None), (False, -5 if len(photo) > 1 else -2)):
                names = calibration_names(len(photo) > 1, closed)
                for name, each, kept in zip(names, found, kinds, strict=True):
                    # A photo's judged words are all plausible, which makes them no natural list.
                    if closed and judged and not name.startswith("settings"):
                        continue
                    columns[name].append(each[:end, kept])
                    labels[name].append(present[kept])
    fitted: dict[str, Floats] = {}
    for name in columns:
        # Few settings are labelled, so theirs starts from the calibration of things.
        start = fitted.get(name.replace("settings", "things"))
        pooled = np.hstack(columns[name]), np.hstack(labels[name])
        fitted[name] = fit_calibration(*pooled, start, 1 if start is None else 20)
    return fitted


def best_restart(starter: Starter, coco: Labelled, words: Ints, truth: Bools) -> Floats:
    before = np.stack([probabilities(starter, Photo(query)) for query in coco.queries])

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


def learning_calibrations(
    starter: Starter, photos: Floats, truth: Bools, centre: Floats, typical: Floats
) -> dict[str, Floats]:
    """From trials in which a word is taught by five photos, in libraries of several sizes.

    People teach what a photo is about, so words for side objects, which rank badly, are left out.
    """
    random = np.random.default_rng(0)
    queries = (Query(views[0], views[1:]) for views in photos)
    scores = np.stack([implied(starter, probabilities(starter, Photo(each))) for each in queries])
    seen, typical = distinctive(photos, centre), distinctive(typical, centre)
    trials = defaultdict[str, list[tuple[Floats, Bools]]](list)
    for present in truth.T[truth.sum(axis=0) >= 9]:
        own, precisions = list[tuple[str, Floats, Bools]](), []
        for size in LIBRARY_SIZES:
            taught = random.choice(np.flatnonzero(present), 5, replace=False)
            others = random.permutation(np.setdiff1d(np.arange(len(seen)), taught))
            given = seen[taught, 0], typical[:0], np.vstack([seen[others[:size], 0], typical])
            learnt, meant = learn(*given), meaning(starter, scores[taught], *given)
            found, true = learnt.evidence(seen)[:, others], present[others]
            precisions.append(average_precision(found[1], true))
            if meant is not None:
                own.append(("meant", meant.evidence(found, scores[others]), true))
            if meant is not None or learnt.strength > LEAST_STRENGTH:
                own.append(("learnt", found, true))
        for name, found, true in own if np.mean(precisions) > SUBJECT else ():
            # The many photos that score low would flatten the curve where it decides.
            trials[name].append((found[:, found[1] > HOPELESS], true[found[1] > HOPELESS]))
    return {
        name: fit_calibration(
            np.hstack([found for found, _ in each]),
            np.hstack([true for _, true in each]),
            strength=0.1,
        )
        for name, each in trials.items()
    }


def for_learning(data: Path, starter: Starter, coco: Labelled, truth: Bools) -> dict[str, Floats]:
    corel, flickr = (labelled(data / name / "train.jsonl", slice(None)) for name in TRAINING_SETS)
    sets = [
        np.stack([Photo(query).views[0] for query in each.queries])
        for each in (coco, corel, flickr)
    ]
    typical = np.vstack([stand_ins(photos, CLUSTERS) for photos in sets])
    centre = np.mean([photos.mean(axis=0) for photos in sets], axis=0)
    photos = np.stack([Photo(query).views for query in coco.queries])
    learnt = learning_calibrations(starter, photos, truth, centre, typical)
    return {"centre": centre, "stand-ins": typical, **learnt}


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
    starter = replace(starter, fitted=fitted)
    fitted["c"] = best_restart(starter, coco, words, truth)
    np.savez(FITTED, allow_pickle=False, **fitted, **for_learning(data, starter, coco, truth))


if __name__ == "__main__":
    main()
