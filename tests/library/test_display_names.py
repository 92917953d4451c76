import pytest

from nearspan.core.display_names import name_in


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
