import pytest

from webmagic.text.folding import fold, fold_to_letters, without_accents


@pytest.mark.parametrize(
    ("text", "unaccented", "folded", "letters"),
    [
        ("Łódź", "Lodz", "lodz", "lodz"),
        ("Ærø-Straße 5", "Aero-Straße 5", "aero-strasse 5", "aerostrasse5"),
        ("İzmir, Aydın", "Izmir, Aydin", "izmir, aydin", "izmiraydin"),
        ("Ｅﬃ\u00adcient_", "Efficient_", "efficient_", "efficient"),
        ("한국어 が", "한국어 が", "한국어 が", "한국어が"),
    ],
)
def test_each_way_of_folding_drops_more_than_the_last(text, unaccented, folded, letters):
    assert without_accents(text) == unaccented
    assert fold(text) == folded
    assert fold_to_letters(text) == letters


def test_vowel_signs_that_tell_words_apart_stay():
    assert fold("दिन") != fold("दान")
