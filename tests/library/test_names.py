import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearspan.core.names import fold, searchable, skeleton


@pytest.mark.parametrize(
    "spellings",
    [
        "Ann Lee|ann  lee|ANN_LEE|AnnLee|Ann\xa0Lee",
        "O’Brien|o'brien|O`Brien|O´Brien|OʼBrien",
        "E0042|e-42|Ｅ０４２",
        "Straße|STRASSE",
    ],
)
def test_spellings_of_one_name_have_one_skeleton(spellings):
    assert len(set(map(skeleton, spellings.split("|")))) == 1


@pytest.mark.parametrize("names", ["1-12|11-2|112", "100|10|1|0", "李|黎|li", "-|_", "C|C++|C#"])
def test_different_names_have_different_skeletons(names):
    assert len(set(map(skeleton, names.split("|")))) == names.count("|") + 1


@given(st.text(), st.text(), st.text())
def test_any_part_of_a_text_finds_it(before, part, after):
    assert all(word in searchable(before + part + after) for word in fold(part).split())
