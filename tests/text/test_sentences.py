import pytest

from webmagic.text.sentences import sentences_in


@pytest.mark.parametrize(
    "sentences",
    [
        ["It rose.", "Did it?", "Yes!"],
        ["He said “stop.”", "It did.[3]", "(So it goes.)", "Fine"],
        ["Dr. Lee and J. Smith et al. (2020) ask, e.g. here, approx. twice."],
        ["1. Am 3. Mai 2019.", "Danach nicht."],
        ["It isn't.", "That is all."],
        ["上升了。", "为什么？"],
    ],
)
def test_a_text_is_cut_where_its_sentences_end(sentences):
    assert sentences_in(" ".join(sentences)) == sentences


def test_a_line_ends_a_sentence():
    assert sentences_in("Heading\n\nits text\n") == ["Heading", "its text"]
