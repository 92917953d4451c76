import pytest

from nearspan.core.display_names import name_in
from nearspan.files.rosters import RosterOptions, read_roster


@pytest.mark.parametrize(
    ("metadata", "name"),
    [
        ({"Employee name": " Ada  Lovelace ", "Manager name": "Bram"}, "Ada Lovelace"),
        ({"Nachname": "Groß", "Vorname": "Jörg"}, "Jörg Groß"),
        ({"Name": "Groß", "Vorname": "Jörg"}, "Jörg Groß"),
        ({"NOM": "Curie", "Prénom": "Marie"}, "Marie Curie"),
        ({"Cognome": "Rossi", "Nome": "Ugo"}, "Ugo Rossi"),
        ({"name": "Ada Lovelace", "first_name": "Ada"}, "Ada Lovelace"),
        ({"Full name": "Augusta Ada King", "preferred-name": "Ada"}, "Ada"),
        ({"Preferred name": "", "Name": "Ada"}, "Ada"),
        ({"Team": "Sales", "Name": ["Ada"]}, None),
    ],
)
def test_the_usual_headings_give_a_display_name(metadata, name):
    assert name_in(metadata) == name


def test_only_a_column_that_was_chosen_fails_a_row_for_its_name():
    data = f"subject,Name\n42,{'a' * 201}\n43,Bram\n".encode()
    guessed, chosen = (read_roster(data, "r.csv", RosterOptions(name_column=column)) for column in (None, ["Name"]))
    assert [member.fields for member in guessed.members.values()] == [{}, {"display_name": "Bram"}]
    assert (list(chosen.members), len(chosen.failed)) == (["43"], 1)
