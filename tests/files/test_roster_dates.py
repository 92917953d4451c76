from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearspan.errors import InvalidRequest
from nearspan.files.roster_dates import DateColumn

FORMS = ["%Y-%m-%d", "%Y/%m/%d", "%Y-%m-%d 17:30:00", "%d.%m.%Y", "%d. %m. %Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y"]
FORMS += ["%d-%b-%Y", "%B %d, %Y"]


@given(st.lists(st.dates(date(1971, 1, 1)), max_size=4), st.sampled_from(FORMS))
def test_a_date_is_read_rightly_or_refused_and_one_clear_date_settles_its_column(days, form):
    for day in days:
        try:
            assert DateColumn([]).read(day.strftime(form)) == day.isoformat()
        except InvalidRequest as error:
            assert "the day or with the month" in error.detail and day.day <= 12
    cells = [day.strftime(form) for day in [*days, date(2027, 3, 31)]]
    assert list(map(DateColumn(cells).read, cells))[:-1] == [day.isoformat() for day in days]


@pytest.mark.parametrize("cell", ["soon", "46477", "31.02.2027", "31.03.27", "1900-01-01", "1970-01-01", "0"])
def test_what_is_no_date_retires_nobody(cell):
    with pytest.raises(InvalidRequest, match="is no date"):
        DateColumn([cell]).read(cell)
