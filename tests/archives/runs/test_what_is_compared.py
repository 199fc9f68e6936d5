"""The rules of comparison, on outputs that real runs would give only by chance."""

import pytest

from webmagic.archives.runs.output_lines import left_out_of, lines_of, with_stand_ins
from webmagic.archives.runs.varying_lines import fits, pattern_of


@pytest.mark.parametrize(
    ("first", "second", "also", "but_not"),
    [
        ("mean 5 in 3 ms", "mean 5 in 4 ms", "mean 5 in 1min 2s", "mean 6 in 3 ms"),
        ("5 0.31", "5 0.32", "5 0.4", "6 0.31"),
        ("n=5 took=0.1 rate=50", "n=5 took=0.2 rate=25", "n=5 took=1 rate=5", "n=6 took=1 rate=6"),
        ("user 2 ms, sys 0 ns", "user 3 ms, sys 0 ns", "user 1 s, sys 4 ms", "no timing"),
        ("2027-01-02 10:00:01 5", "2027-01-02 10:00:02 5", "2031-05-06 09:00:00 5", "10:00:01 6"),
        ("[1 2 3]", "[4 2 6]", "[7 8 9]", "[7 8]"),
        ("0.9312 0.3114 0.5201", "0.9312 0.3225 0.5317", "0.9312 1 2", "0.9313 0.3114 0.5201"),
        ("42 0.31 0.52", "42 0.32 0.53", "42 0.4 0.6", "43 0.31 0.52"),
        ("value 0.5", "value 0.6", "value -0.7", "fallback 0.5"),
        ("try 1|sum 5", "try 1|try 2|sum 5", "sum 5", "try 1|sum 6"),
        ("5 in 1 ms|a|end", "5 in 2 s|a|a|end", "5 in 3 ms|a|a|a|end", "6 in 1 ms|a|end"),
    ],
)
def test_only_what_varied_is_exempt(first, second, also, but_not):
    pattern = pattern_of(first.split("|"), second.split("|"))
    assert all(fits(one.split("|"), pattern) for one in (first, second, also))
    assert not fits(but_not.split("|"), pattern)


def test_each_real_path_is_matched_with_its_own_stand_in():
    replayed = ["<folder>", "<folder>/a.csv", "rows 5"]
    assert with_stand_ins(["/work", "/work/a.csv", "rows 5"], replayed) == replayed
    assert with_stand_ins(["/work", "/work/b.csv", "rows 5"], replayed) != replayed


def test_progress_messages_are_left_out_and_results_beside_them_are_not():
    printed = (
        "Requirement already satisfied: pandas in /opt/lib (2.2.3)\r\n"
        "--2027-01-02 11:03:09--  http://example.org/a.csv\r\n"
        "Length: 12 [text/csv]\r\nSaving to: ‘a.csv’\r\n\r\n"
        "\ra.csv   0%[      ]   0  --.-KB/s   \ra.csv 100%[=====>]  12  --.-KB/s   in 0.002s  \r\n"
        "2027-01-02 11:03:10 (4.92 KB/s) - ‘a.csv’ saved [12/12]\r\n"
        "\r100    12  100    12    0     0   2197      0 --:--:-- --:--:-- --:--:--  24001,2\r\n"
        "Length: 12\nSuccessfully read 3 rows\n"
    )
    cell = {
        "source": "!pip install pandas\n!wget URL\n!curl URL | head",
        "outputs": [
            {"output_type": "stream", "name": "stdout", "text": printed},
            {"output_type": "stream", "name": "stderr", "text": "A warning"},
        ],
    }
    assert lines_of(cell) == ["1,2", "Length: 12", "Successfully read 3 rows"]


@pytest.mark.parametrize(
    "data",
    [
        {"text/html": "<div id='chart'></div><script>draw([1, 2])</script>"},
        {"text/html": "<iframe srcdoc='a map'></iframe>"},
        {"application/pdf": "AAAA", "text/plain": "<Figure>"},
    ],
)
def test_a_chart_is_said_to_be_left_out(data):
    cell = {"source": "chart", "outputs": [{"output_type": "display_data", "data": data}]}
    assert lines_of(cell) == [] and left_out_of(cell) == "Pictures are not compared."


@pytest.mark.parametrize(
    ("metadata", "is_same"), [({"webmagic": {"hashes": []}}, True), ({}, False)]
)
def test_only_in_our_tables_is_missing_text_the_same_in_each_pandas(metadata, is_same):
    def shown(missing):
        data = {"text/html": f"<table><tr><td>A title</td><td>{missing}</td></tr></table>"}
        output = {"output_type": "execute_result", "data": data, "metadata": metadata}
        return lines_of({"source": "hits", "outputs": [output]})

    assert (shown("None") == shown("NaN")) is is_same
    assert shown("None of them") != shown("NaN of them")
