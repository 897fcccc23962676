import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from kintag.evaluation import measures

GIVEN = [{"sea", "sky"}, {"sea"}, set(), {"cat"}]
TRUTH = [{"sea"}, {"sky", "sun"}, {"sea"}, set()]


def test_per_photo_measures_average_over_photos_and_pooled_ones_over_pairs():
    assert measures.per_photo(GIVEN, TRUTH) == pytest.approx((0.5 / 4, 1 / 3))
    assert measures.pooled(GIVEN, TRUTH) == pytest.approx((1 / 4, 1 / 4))


def test_per_word_measures_average_over_the_labels_words_or_the_best_of_them():
    assert measures.per_word(GIVEN, TRUTH) == pytest.approx((0.5 / 3, 0.5 / 3))
    assert measures.per_word(GIVEN, TRUTH, best=1) == (0.5, 0.5)


def test_f1_is_taken_after_the_means():
    assert measures.per_word([{"a", "b"}, {"a"}], [{"a", "b"}, {"b"}]).f1 == 0.75


@settings(max_examples=60, deadline=None, derandomize=True)
@given(some.lists(some.tuples(some.integers(0, 5), some.booleans())))
def test_average_precision_is_the_mean_precision_at_each_relevant_photo(others):
    photos = [(3, True), *others]
    expected = np.mean(
        [np.mean([r for s, r in photos if s >= score]) for score, relevant in photos if relevant]
    )
    scores, relevant = map(np.array, zip(*photos, strict=True))
    assert measures.average_precision(scores, relevant) == pytest.approx(expected)


def test_calibration_error_weighs_each_range_of_scores_by_its_tags():
    bins = measures.calibration([0.25] * 4 + [1.0], [True, False, False, False, False])
    assert bins == [(0.25, 0.25, 4), (1, 0, 1)]
    assert measures.calibration_error(bins) == pytest.approx(0.2)
    assert measures.calibration_error(measures.calibration([], [])) == 0


def test_rejection_drops_the_least_confident_photos():
    assert measures.after_rejection(GIVEN, TRUTH, [0.9, 0.8, 0.1, 0.2], 0.5) == (0.25, 0.5)


def test_search_by_keyword_finds_only_photos_that_were_given_the_word():
    relevant = np.array([True, True, False, True])
    assert measures.by_keyword(np.array([0, 0.2, 0.9, 0]), relevant, 3) == (1 / 3, 1 / 3)


def test_search_by_example_averages_over_the_examples():
    relevant = np.array([True, True, False, True])
    similar = np.array([[1, 3, 2], [2, 0, 3]])
    assert measures.by_example(similar, relevant, 2) == (0.75, 0.5)
