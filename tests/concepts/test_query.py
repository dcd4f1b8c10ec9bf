import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidence.concepts.search.query import Lexicon, words_of
from vidence.errors import InputError

CONCEPTS = [
    *("Boat_Ship", "Water", "People", "sky_diving", "diving", "Sky", "push_ups", "pull_ups", "walking_with_dog"),
    *("USFlag", "Café", "No_Smoking_Sign", "sailboats", "apply_lipstick", "apply_eye_makeup", "Shot", "Car", "कुत्ता"),
]


def matched(query, synonyms=None):
    matches, _ = Lexicon(CONCEPTS, synonyms).match(query)
    return {"not " * match.negated + CONCEPTS[match.concept]: match.weight for match in matches}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Boat_Ship", "boat ship"),
        ("boatShip", "boat ship"),
        ("USFlag", "us flag"),
        ("TVs", "tvs"),
        ("BOATS!", "boats"),
        ("f-16", "f 16"),
        ("Ｃａｒ\u00a0park", "car park"),
    ],
)
def test_names_split_into_words(text, words):
    assert words_of(text) == words.split()


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Find shots of boats on the water", {"Boat_Ship": 1 / 2, "Water": 1 / 2}),
        ("sky diving", {"sky_diving": 1}),
        ("skydiving", {"sky_diving": 1}),
        ("a dive", {"diving": 1}),
        ("sail boat", {"sailboats": 1}),
        ("push-ups", {"push_ups": 1}),
        ("pushups", {"push_ups": 1}),
        ("dogs", {"walking_with_dog": 1}),
        ("applying makeup", {"apply_eye_makeup": 1}),
        ("applying", {"apply_lipstick": 3 / 5, "apply_eye_makeup": 2 / 5}),
        ("US flags", {"USFlag": 1}),
        ("cafes", {"Café": 1}),
        ("कुत्ता", {"कुत्ता": 1}),
        ("shot", {"Shot": 1}),
        ("no smoking sign", {"No_Smoking_Sign": 1}),
        ("boats without people or cars", {"Boat_Ship": 1 / 3, "not People": 1 / 3, "not Car": 1 / 3}),
        ("no people in the water", {"not People": 1 / 2, "Water": 1 / 2}),
        ("cars not in the water", {"Car": 1 / 2, "not Water": 1 / 2}),
        ("with the", {}),
    ],
)
def test_words_find_their_concepts(query, expected):
    assert matched(query) == pytest.approx(expected)


@given(st.lists(st.sampled_from([*CONCEPTS, "the", "no", "ups", "sign"]) | st.text(max_size=8), max_size=8))
def test_weights_sum_to_one_whatever_the_order_of_concepts(parts):
    query = " ".join([*parts, "water"])
    assert sum(matched(query).values()) == pytest.approx(1)
    backwards, _ = Lexicon(CONCEPTS[::-1]).match(query)
    assert {"not " * m.negated + CONCEPTS[::-1][m.concept]: m.weight for m in backwards} == pytest.approx(
        matched(query)
    )


def test_unknown_words_are_named_with_near_concepts():
    lexicon = Lexicon(CONCEPTS)
    assert lexicon.match("a baot on watter") == ([], ["baot", "watter"])
    assert lexicon.near(["baot", "watter"]) == ["Water", "Boat_Ship"]
    assert lexicon.near(["zebra"]) == []


@pytest.mark.parametrize(("query", "cause"), [(" ?! ", "no words"), ("boat " * 101, "limit of 500")])
def test_unusable_queries_are_refused(query, cause):
    with pytest.raises(InputError, match=cause):
        matched(query)


def test_synonyms_as_a_spreadsheet_saves_them(tmp_path):
    table = tmp_path / "synonyms.csv"
    table.write_text("\ufeffSynonym;Concept\r\nkayak, canoe;boat ship\r\nopen sea;Water|Sky\r\n", encoding="utf-8")
    assert matched("canoes", table) == {"Boat_Ship": 1}
    assert matched("the open seas", table) == {"Water": 0.5, "Sky": 0.5}


def test_every_bad_synonym_is_named(tmp_path):
    table = tmp_path / "synonyms.csv"
    table.write_text("word,concept\nsea,Watr\n,Car\nauto,\n")
    with pytest.raises(InputError, match=r"(?s)row 2.*did you mean 'Water'.*row 3.*row 4"):
        Lexicon(CONCEPTS, table)
