import json
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skill.formats.records import Turn
from skill.stats.features import FEATURES, count_features, count_syllables, mark, top_terms
from skill.stats.fightin_words import fightin_words, log_odds_scores
from skill.stats.profiles import build_profiles, percentiles
from skill.stats.word_lists import WordList, word_lists

LISTS = word_lists()


def counted(text, other="Fine.", lists=LISTS):
    return dict(
        zip(FEATURES, count_features([Turn(0, text), Turn(1, other)], lists)[0], strict=True)
    )


def test_words_and_parts_of_speech_are_counted_for_their_speaker_only():
    counts = counted("She quickly wrote a long letter to him in London.", "Dogs and cats ran.")
    expected = {"words": 10, "nouns": 2, "verbs": 1, "adjectives": 1, "adverbs": 1}
    assert counts.items() >= (expected | {"pronouns": 2, "prepositions": 2}).items()


def test_reading_ease_is_fleschs():
    counts = counted("The cat sat on the mat. It was a little table.")
    assert counts["readability"] == pytest.approx(
        206.835 - 1.015 * 11 / 2 - 84.6 * 13 / 11, abs=0.01
    )


@pytest.mark.parametrize(
    ("word", "syllables"), [("makes", 1), ("wanted", 2), ("tables", 2), ("evidence", 3), ("7", 1)]
)
def test_syllables(word, syllables):
    assert count_syllables(word) == syllables


def test_emotion_questions_and_quotations():
    counts = counted('A wonderful, happy plan? Or a “terrible” one?! He said "no".\n> A quote')
    assert [counts[key] for key in ("positive", "negative", "questions", "quotations")] == [
        2,
        1,
        2,
        3,
    ]


def test_a_link_counts_once_is_not_words_and_must_lead_outside():
    address = "https://example.org/a?b=good"
    counts = counted(f"See [{address}]({address}), www.example.com. And http://www.debate.org/x.")
    assert (counts["links"], counts["words"], counts["questions"]) == (2, 2, 0)


def test_a_hedged_fightin_word_needs_both_in_one_sentence():
    counts = counted(
        "Tariffs work. I think tariffs help. Perhaps not. Maybe wages fall.",
        "Wages rise. Wages matter.",
    )
    assert (counts["hedges"], counts["fightin_words"], counts["hedged_fightin_words"]) == (3, 3, 2)


def test_a_side_that_said_nothing_has_no_features():
    assert count_features([Turn(0, "Only one side spoke.")], LISTS)[1] is None


def test_log_odds_follow_monroes_formula():
    scores = log_odds_scores(Counter(tax=6, jobs=2), Counter(tax=2, jobs=6, once=1))
    gap = math.log(8 / (8 + 4.25 - 8)) - math.log(4 / (9 + 4.25 - 4))
    assert scores["tax"] == pytest.approx(gap / math.sqrt(1 / 8 + 1 / 4))
    assert "once" not in scores


def test_each_side_gets_its_twenty_most_distinctive_terms():
    first = Counter({f"term{count}": count for count in range(2, 30)}, shared=50)
    top, others = fightin_words(first, Counter(shared=50, other=300))
    assert top == [f"term{count}" for count in range(29, 9, -1)]
    assert others[0] == "other"


def test_bigrams_count_but_function_words_do_not():
    turns = [Turn(0, "The free market. The free market."), Turn(1, "The state. The state.")]
    assert top_terms(turns, LISTS) == (["free", "free market", "market"], ["state"])


def test_a_list_matches_its_longest_phrase_and_its_stems():
    words = WordList(["sort", "sort of", "happ*"])
    assert list(words.find(["sort", "of", "happiness", "hap", "sort"])) == [(0, 2), (2, 3), (4, 5)]


def test_own_lists_replace_the_open_ones():
    lists = word_lists({"hedges": ["allegedly"]})
    assert counted("Allegedly, and perhaps, and maybe.", lists=lists)["hedges"] == 1
    assert lists.digest != LISTS.digest


def test_marks_fall_on_the_words_as_they_were_written():
    pieces = mark("İ 😀 I THINK free\nmarkets win.", [{"free markets"}, {"win"}], LISTS)
    assert [piece for piece in pieces if piece[1:] != (False, None)] == [
        ("I THINK", True, None),
        ("free\nmarkets", False, 0),
        ("win", False, 1),
    ]


@given(st.lists(st.sampled_from(["may", "tax", ". ", "\n\n", " ", "www.a.b", "é"]) | st.text()))
def test_the_pieces_of_any_text_join_to_give_it_back(parts):
    text = "".join(parts)
    assert "".join(piece.text for piece in mark(text, [{"tax"}, {"may tax"}], LISTS)) == text


@pytest.mark.parametrize(
    ("aggregation", "expected"),
    [
        ("growth", 8 / 8 + 4 / 4 + 6 / 2),
        ("mean", 6),
        ("decay", 8 / 2 + 4 / 4 + 6 / 8),
        ("last", 6),
    ],
)
def test_a_profile_sums_up_earlier_debates_only(aggregation, expected):
    sides = np.array([[0, opponent] for opponent in range(1, 6)])
    values = np.array([[[own], [1]] for own in (8, 4, np.nan, 6, 1000)])
    gaps = build_profiles(sides, values, aggregation).gaps
    assert (gaps[0, 0], gaps[-1, 0]) == (0, expected)


def test_a_history_can_be_cut_to_its_first_debates():
    values = np.array([[[own], [0]] for own in (2.0, 4, 100, 100)])
    assert build_profiles(np.array([[0, 1]] * 4), values, "mean", first=2).gaps[-1] == 3


def test_equal_values_share_a_percentile():
    assert percentiles(np.array([[1.0], [1], [5], [9]])).ravel().tolist() == [
        0.25,
        0.25,
        0.625,
        0.875,
    ]


def test_real_debates_have_the_proportions_of_english_prose(shared_data):
    with (shared_data / "debates" / "debateart-100.jsonl").open() as file:
        debates = [json.loads(line) for line in file][:25]
    turns = [
        [Turn(int(turn["speaker"] == each["contender"]), turn["text"]) for turn in each["turns"]]
        for each in debates
    ]
    means = np.mean([count_features(each, LISTS) for each in turns], axis=(0, 1))
    shares = dict(zip(FEATURES, means / means[0], strict=True))
    assert 0.2 < shares["nouns"] < 0.33
    assert 0.15 < shares["verbs"] < 0.25
    assert 0.005 < shares["hedges"] < 0.03
    assert 40 < shares["readability"] * means[0] < 75
