from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.errors import StreamerError, UsageError
from streamer.readers.dates import DateReader
from streamer.readers.faults import UnreadableError
from streamer.readers.settings import ReadSettings
from streamer.times import DAY, from_datetime
from tests.readers.invented import NOON


def read_time(value, **settings):
    return DateReader(ReadSettings(**settings), lambda note: None, learns=False).read(value)


@pytest.mark.parametrize(
    "value",
    [
        *("2024-03-01T12:00:00Z", "2024-03-01 12:00", "2024-03-01 17:30:00+0530", "2024-03-01 12:00:00 UTC"),
        *("2024-03-01 09:00:00 -03", "2024-03-01T13:00:00+01:00[Europe/Paris]", "20240301T120000Z", "2024/03/01 12:00"),
        *("Fri Mar 01 12:00:00 +0000 2024", "Fri, 01 Mar 2024 12:00:00 GMT", "March 1st, 2024 at 7:00 AM EST"),
        *(
            "Fri Mar 01 2024 14:00:00 GMT+0200 (Eastern European Time)",
            "1 Mar 2024 14:00 GMT+2",
            "01-MAR-2024 12:00 pm",
        ),
        *("01.03.2024 12:00:00", "1.3.24, 12:00", "2024年3月1日 12:00", "2024-03-01 13:00:00 CET"),
        *(1709294400, 1709294400.0, "1709294400000", 1709294400000000, 1709294400000000000, "1.7092944e9"),
    ],
)
def test_spellings_of_one_moment(value):
    assert read_time(value) == NOON


@pytest.mark.parametrize(
    "value",
    [
        "soon",
        "March 2024",
        "12:00",
        "2024-13-45",
        "1.70929E+12",
        "2024-03-01 12:00 IST",
        "2024-03-01 12:00 XYZ",
        1e30,
        "5 h",
        "1 March",
    ],
)
def test_what_is_not_a_whole_time_is_refused(value):
    with pytest.raises(UnreadableError):
        read_time(value)


@given(
    st.datetimes(datetime(1971, 1, 1), datetime(2060, 1, 1)),
    st.lists(st.integers(0, 2 * 3600), min_size=1),
    st.sampled_from(["%d/%m/%Y %H:%M:%S", "%b %d, %Y %I:%M:%S %p", "%d-%m-%y %H:%M:%S", "%d/%m/%Y %I:%M %p"]),
)
def test_formatted_times_read_back_also_within_one_hour(start, offsets, form):
    reader = DateReader(ReadSettings(date_order="dmy"), lambda note: None, learns=False)
    for moment in (start + timedelta(seconds=offset) for offset in offsets):
        written = moment.replace(second=moment.second if "%S" in form else 0, microsecond=0, tzinfo=UTC)
        assert reader.read(moment.strftime(form)) == from_datetime(written)


@given(st.text("0123456789-/.:+ TZeEamMar,", max_size=25))
def test_any_string_is_a_time_or_a_refusal(text):
    try:
        assert isinstance(read_time(text), int) or not text.strip()
    except UnreadableError as refusal:
        assert str(refusal)


def test_stated_zone_applies_to_zoneless_times_and_to_its_own_labels():
    assert (
        read_time("2024-03-01 13:00", timezone="Europe/Paris")
        == read_time("2024-03-01 14:00", timezone="+02:00")
        == NOON
    )
    assert (
        read_time("2024-03-01 17:30:00 IST", timezone="Asia/Kolkata")
        == read_time("2024-03-01T12:00Z", timezone="+02")
        == NOON
    )
    with pytest.raises(UsageError, match="--timezone"):
        ReadSettings(timezone="Mars/Olympus")


def table(*dates):
    return "text,date\n" + "".join(f"a,{date}\n" for date in dates)


def test_day_and_month_are_never_guessed(read):
    with pytest.raises(StreamerError, match=r"01/03/2024.*--date-order"):
        read(table("01/03/2024 12:00"))
    with pytest.raises(StreamerError, match="--date-order"):
        read(table("13/03/2024", "03/14/2024"))
    assert read(table("01/03/2024 12:00"), date_order="dmy").posts[0].time == NOON


def test_a_late_row_settles_the_order_for_all_before_it(read):
    found = read(table(*["3/1/2024 12:00"] * 2_500, "3/13/2024 12:00"))
    assert [post.time for post in found.posts] == [NOON] * 2_500 + [NOON + 12 * DAY]
    assert (found.ids, found.rejected) == ([str(number) for number in range(1, 2_502)], [])


def test_a_late_json_record_settles_the_order_too(read):
    found = read([{"id": n, "text": "a", "created_at": f"{day}/03/2024 12:00"} for n, day in enumerate(["01", "13"])])
    assert [post.time for post in found.posts] == [NOON, NOON + 12 * DAY]


@pytest.mark.parametrize("cell", ["45352.5", "20240301120000"])
def test_numbers_that_are_not_unix_times(read, cell):
    assert read(table(cell)).posts[0].time == NOON
