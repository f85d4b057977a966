from datetime import UTC, date, datetime, time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flows.languages import language_of

NOW = datetime(2027, 3, 2, 10, tzinfo=UTC)  # a Tuesday


def read(text, language="en"):
    when = language_of(language).read_when(text, NOW)
    return " ".join([*(f"{day:%m-%d}" for day in when.dates), *(f"{each[0]:%H:%M}" for each in when.times)])


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("January fifth", "01-05"),
        ("tomorrow at 3.30 in the afternoon", "03-03 15:30"),
        ("the day after tomorrow at half past nine", "03-04 09:30"),
        ("the twenty-first of April at quarter to four", "04-21 15:45"),
        ("Tuesday", "03-09"),
        ("Friday next week at noon", "03-12 12:00"),
        ("not Monday, Friday at 2 p.m.", "03-05 14:00"),
        ("in two weeks", "03-16"),
        ("the 1st", "04-01"),
        ("may I come in", ""),
        *((vague, "") for vague in ("next week", "the Friday after next", "a week from Monday", "3/4", "February 30")),
        ("Monday, March 9", ""),
        ("next next Monday", ""),
        ("any day but Tuesday", "03-03"),
    ],
)
def test_english_dates_are_right_or_not_given(text, meant):
    assert read(text) == meant


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("다음 주 화요일", "03-09"),
        ("모레 오후 세 시 반", "03-04 15:30"),
        ("내일 오후 3시", "03-03 15:00"),
        ("삼월 십오일 열 시", "03-15 10:00"),
        ("월요일 말고 금요일", "03-05"),
        *(
            (vague, "")
            for vague in ("다음 주", "주말에", "3월 9일 월요일", "4월 첫째 주 월요일", "음력 3월 5일", "월말")
        ),
    ],
)
def test_korean_dates_are_right_or_not_given(text, meant):
    assert read(text, "ko") == meant


@pytest.mark.parametrize(
    ("language", "text"),
    [("en", "May 3rd, 1980"), ("en", "the third of May nineteen eighty"), ("ko", "1980년 5월 3일")],
)
def test_a_birth_date_keeps_its_year(language, text):
    when = language_of(language).read_when(text, NOW)
    assert (when.dates, when.times) == ([date(1980, 5, 3)], [])


@pytest.mark.parametrize("text", ["between two and four", "from 2 to 4 p.m.", "Friday from 2:00 pm to 4"])
def test_a_span_of_hours_is_no_single_time(text):
    when = language_of("en").read_when(text, NOW, expecting_time=True)
    assert (when.window, when.times) == ((time(14), time(16)), [])


@given(
    st.sampled_from(["en", "ko"]), st.dates(NOW.date(), datetime(2028, 2, 28, tzinfo=UTC).date()), st.integers(12, 45)
)
def test_any_day_and_time_that_we_say_is_understood_when_said_back(language, day, half_hours):
    clock = NOW.replace(hour=half_hours // 2, minute=half_hours % 2 * 30).time()
    written = (
        f"{language_of(language).forms.day(day)} {'at ' * (language == 'en')}{language_of(language).forms.clock(clock)}"
    )
    for text in (written, language_of(language).forms.pronounce(written)):
        assert read(text, language) == f"{day:%m-%d} {clock:%H:%M}"


PIECES = {
    "en": "the of at to past half quarter next this week in days not after before pm a.m. o'clock noon tonight "
    "tomorrow Friday May February twenty first oh five 0 1 12 13 24 29 31 60 99 2027 9999 1st 30th "
    "2027-02-30 3:75 , . : ² ٣",
    "ko": "다음 이번 지난 주 달 년 월 일 시 분 반 후 뒤 전 말고 부터 까지 오전 오후 밤 정오 내일 모레 금요일 "
    "말일 추석 음력 열 두 스물 십 삼 백 만 0 1 12 13 24 29 31 60 99 2027 9999 99999999 , . : ² ٣",
}


@pytest.mark.timeout(0)
@pytest.mark.parametrize("language", PIECES)
def test_any_jumble_of_date_words_can_be_read_and_pronounced(request, language):
    @settings(max_examples=request.config.getoption("--fuzz"))
    @given(st.lists(st.sampled_from(PIECES[language].split()), max_size=7), st.sampled_from([" ", ""]), st.booleans())
    def hear(words, space, expecting_time):
        when = language_of(language).read_when(text := space.join(words), NOW, expecting_time=expecting_time)
        assert not (when.unclear and when.dates) and all(when.times)
        for day in when.dates:
            assert language_of(language).forms.day(day)
        assert bool(language_of(language).forms.pronounce(text)) == bool(text)

    hear()


@pytest.mark.parametrize(
    ("language", "written", "said"),
    [
        ("ko", "오후 3시 30분", "오후 세 시 삼십 분"),
        ("ko", "6월 10일, 10월 6일", "유월 십 일, 시월 육 일"),
        ("ko", "09:00-13:00", "오전 아홉 시부터 오후 한 시"),
        ("ko", "1번, 2명", "일 번, 두 명"),
        ("ko", "010-1234-5678", "공 일 공, 일 이 삼 사, 오 육 칠 팔"),
        ("ko", "0215771234", "공 이, 일 오 칠 칠, 일 이 삼 사"),
        ("en", "March 21 at 9:05 AM", "March twenty-first at nine oh five AM"),
        ("en", "202-555-0100 in 2-3 days", "two zero two, five five five, zero one zero zero in two to three days"),
        ("en", "200-400 mg, or 0.5mg", "two hundred to four hundred milligrams, or zero point five milligrams"),
        ("en", "250mg-500mg/day", "two hundred and fifty to five hundred milligrams per day"),
        ("en", "$12.50, or $20-$30", "twelve dollars and fifty cents, or twenty to thirty dollars"),
        ("en", "Feb. 3, the 21st, March 3-5", "February third, the twenty-first, March third to fifth"),
        ("en", "1 1/2 tablets, 9 - 5 PM", "one and a half tablets, 9 to five PM"),
        ("en", "1 - 500 mg tablet", "1, five hundred milligrams tablet"),
        ("en", "$50 - 20% off $5k", "fifty dollars, twenty percent off five thousand dollars"),
        ("en", "$2.5", "two dollars and fifty cents"),
        ("en", "March 9 - 10:30 AM", "March ninth - ten thirty AM"),
        ("en", "202 555 0100", "two zero two, five five five, zero one zero zero"),
        ("ko", "1/2정, 3병동", "이분의 일 정, 3병동"),
        ("ko", "혈당이 112면 119에", "혈당이 112면 일일구에"),
        ("ko", "1500-2000번", "일 오 공 공, 이 공 공 공번"),
        ("en", "9am-5pm", "nine AM to five PM"),
        ("en", "Call 911, not room 911.", "Call nine one one, not room 911."),
        (
            "en",
            "555-0100 or 1588-1234",
            "five five five, zero one zero zero or one five eight eight, one two three four",
        ),
        ("ko", "3000-5000원, 3~5만 원", "삼천 원에서 오천 원, 삼만 원에서 오만 원"),
        ("ko", "하루 2~3번, 200-400mg", "하루 두 번에서 세 번, 이백 밀리그램에서 사백 밀리그램"),
        ("ko", "119번으로, 119명", "일일구번으로, 백십구 명"),
        ("ko", "1588-1234번, 강남대로 12-15", "일 오 팔 팔, 일 이 삼 사번, 강남대로 12-15"),
        ("ko", "2027. 4. 2.에 100000000원", "이천이십칠 년 사월 이 일에 일억 원"),
    ],
)
def test_numbers_are_said_as_people_say_them(language, written, said):
    assert language_of(language).forms.pronounce(written) == said
