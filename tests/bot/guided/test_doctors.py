"""The guided agent on the hospital example. It is 10:00 on Tuesday 2 March 2027."""

from datetime import UTC, datetime
from itertools import count

import pytest

from benchmarks import callers
from bot.calls.guess_limit import GuessLimit
from tests.flow_files import clinic, hospital

BORN = "850312#"


@pytest.fixture
def dial(ring):
    ids, now = count(), datetime(2027, 3, 2, 1, tzinfo=UTC)
    return lambda language="en", flow=None: ring(
        flow or hospital(language), at=now, caller="+821012345678", call_id=f"c{next(ids)}"
    )


@pytest.mark.parametrize(
    ("turns", "read_back"),
    [
        (
            ["Dr Park on Wednesday", "I've never been", "Yes", "Ten"],
            "First visit. That's Thursday, March 4 at 10 AM with Dr. Junho Park",
        ),
        (["Dr Park on Wednesday", "Follow up", "No", "Yes", "Ten"], "Wednesday, March 3 at 10 AM with Dr. Yujin Choi"),
        (
            ["Dr Park on Wednesday", "Follow up", "Dr Choi is fine", "Ten"],
            "Wednesday, March 3 at 10 AM with Dr. Yujin Choi",
        ),
        (["A follow-up with Dr. Park on March 16th", "Yes", "Ten"], "Monday, March 22 at 10 AM with Dr. Junho Park"),
        (
            ["The earliest appointment with any doctor", "It's not my first time", "The first one"],
            "Follow-up. That's Tuesday, March 2 at 10:10 AM",
        ),
        (["My knee hurts", "New patient", "Friday at 3"], "March 5 at 3 PM with Dr. Yujin Choi in Orthopedics"),
        (["I need to see a skin doctor, but not Dr. Yoon", "First", "Friday at 9"], "with Dr. Taemin Han"),
        (["An appointment", "Hmm what", "4", "First", "Tomorrow at 9"], "with Dr. Jia Yoon in Dermatology"),
        (["I'd like to see Dr. Yun", "Yes", "First", "Tomorrow at 9"], "with Dr. Jia Yoon"),
        (["Book me with Dr. Smith", "Dr. Kim, then", "First", "Tomorrow at 9"], "with Dr. Minsu Kim"),
    ],
)
async def test_a_doctor_a_department_or_anyone(dial, turns, read_back):
    assert read_back in await dial().tell(*turns, "Ann Lee", BORN)


@pytest.mark.parametrize(
    ("turns", "read_back"),
    [
        (
            ["박 교수님 내일 예약이요", "처음이에요", "최유진 선생님으로 할게요", "열 시"],
            "3월 3일 수요일 오전 10시, 정형외과 최유진 과장",
        ),
        (
            ["소아과 재진 제일 빠른 걸로요", "첫 번째요"],
            "재진, 3월 2일 화요일 오전 10시 10분, 소아청소년과 정하늘 과장",
        ),
        (
            ["내과 예약하려는데 김민수 교수님 말고요", "다니던 사람이에요", "내일 3시"],
            "재진, 3월 3일 수요일 오후 3시, 내과 이서연 교수",
        ),
    ],
)
async def test_the_same_in_korean(dial, turns, read_back):
    assert read_back in await dial("ko").tell(*turns, "김영희요", "오팔공사공구요")


async def test_a_patients_surname_is_no_doctor_and_a_correction_changes_only_the_doctor(dial):
    call = dial()
    assert "Dr. Minsu Kim in Internal Medicine, for Sarah Park" in await call.tell(
        "This is Sarah Park, a first visit with Dr Kim tomorrow at 10", BORN
    )
    assert "March 3 at 10 AM with Dr. Seoyeon Lee in Internal Medicine, for Sarah Park" in await call.tell(
        "No, a different doctor"
    )


@pytest.mark.parametrize(
    "turns",
    [
        ["This is Ann Lee. I'd like an appointment for my son tomorrow at 10", "Tom Lee"],
        ["This is Ann Lee, tomorrow at 10", "No, it's for my son", "His name is Tom Lee"],
        ["Tomorrow at 10 for my son, Tom Lee"],
    ],
)
async def test_a_parent_books_for_a_child_in_a_plain_clinic_too(ring, turns):
    assert "for Tom Lee. Shall I book it?" in await ring(clinic()).tell("1", *turns)


async def test_the_booking_goes_on_in_the_other_language(dial):
    call = dial("ko")
    await call.tell("정형외과 초진 내일 예약이요")
    assert (
        await call.tell("8")
        == "Let's go on in English. On Wednesday, March 3, I have 9 AM, 1:45 PM, or 5 PM. What time would you like?"
    )
    await call.tell("Ten", "Ann Lee", BORN)
    assert "오전 10시, 정형외과 최유진 과장 진료, Ann Lee 님으로 예약할까요?" in await call.tell("Korean, please")


async def test_one_date_of_birth_reaches_a_familys_bookings_and_not_a_housemates(dial, book):
    await dial().tell(
        "A first visit with Dr Kim tomorrow at 10",
        "Ann Lee",
        BORN,
        "Yes",
        "Another appointment, with Dr Jung on Friday at 9",
        "First",
        "Tom Lee",
        "Yes",
    )
    await dial().tell("A first visit with Dr Yoon on Thursday at 9", "Bo Park", "19700101#", "Yes")
    call = dial()
    listed = await call.tell("When are my appointments?", "March 12th 1985")
    assert "Ann Lee is booked" in listed and "Tom Lee is booked" in listed and "Bo Park" not in listed
    assert "for Tom Lee?" in await call.tell("Cancel Tom's appointment")
    assert "for Ann Lee?" in await call.tell("No, the one with Dr Kim")
    await call.tell("Yes")
    assert [name for _, name in await book()] == ["Bo Park", "Tom Lee"]


async def test_one_patient_is_not_booked_with_two_doctors_at_once(dial):
    call = dial()
    await call.tell("A first visit with Dr Kim tomorrow at 10", "Ann Lee", BORN, "Yes")
    assert "already has an appointment" in await call.tell(
        "Another appointment, a first visit with Dr Lee tomorrow at 10:15", "Ann Lee"
    )


async def test_guessing_is_limited_across_calls(dial, database):
    await dial().tell("A first visit with Dr Kim tomorrow at 10", "Ann Lee", BORN, "Yes")
    guesses = GuessLimit(database, "key")
    for entries in (["700101#", "700102#", "700103#"], ["700104#", "700105#"], [BORN]):
        object.__setattr__((call := dial()).requests, "guesses", guesses)
        await call.tell("When is my appointment?", *entries)
    assert "Too many wrong entries" in call.machine.transfer.payload["escalation_reason"]


@pytest.mark.parametrize(
    ("words", "heard"), [("I can't remember", "put you through"), ("Never mind", "haven't changed")]
)
async def test_a_caller_who_gives_no_date_of_birth(dial, words, heard):
    assert heard in await dial().tell("Cancel my appointment", words)


async def test_a_booking_tells_an_unverified_caller_nothing_and_staff_are_not_told_that_they_were_verified(dial):
    await dial().tell("A first visit with Dr Kim tomorrow at 10", "Tom Lee", BORN, "Yes")
    call = dial()
    assert "already" not in await call.tell("A first visit with Dr Lee tomorrow at 10", "Tom Lee", BORN)
    other = dial()
    await other.tell("A first visit with Dr Lee on Friday at 10", "Al Bo", "19700101#", "Yes")
    assert "under another date of birth" in await other.tell("Cancel my appointment tomorrow at 10")
    await other.tell("0")
    assert other.machine.transfer.payload["verified"] == "false"


async def test_digits_are_kept_with_the_year_first_as_they_were_asked_for(dial):
    await dial().tell("A first visit with Dr Kim tomorrow at 10", "Al Bo", "050312#", "Yes")
    assert "Al Bo is booked" in await dial().tell("When is my appointment?", "March 12 2005")


async def test_a_request_that_comes_with_a_change_of_language_is_kept(dial):
    assert (
        await dial("ko").tell("English please, I'd like to see Dr. Kim")
        == "Let's set up a new appointment. What kind of visit is it: First visit or Follow-up?"
    )


async def test_nobody_is_asked_to_move_an_appointment_to_its_own_time(dial):
    await dial().tell("A follow-up with Dr. Kim on Thursday at 10", "Ann Lee", BORN, "Yes")

    heard = await dial().tell("Move my appointment", BORN, "Thursday at 10")

    assert "Ann Lee already has an appointment at that time" in heard and "Shall I" not in heard


@pytest.mark.parametrize(
    ("answer", "offer"),
    [
        ("I work until two, so three or later", "I have 3 PM,"),
        ("At 4 on Friday", "full name"),
        ("From 4 on", "I have 4 PM,"),
        ("I can't come until 3", "I have 3 PM,"),
        ("I'm not free until 3", "I have 3 PM,"),
        ("I'm tied up until three", "I have 3 PM,"),
        ("I don't finish work until half past three", "I have 3:30 PM,"),
        ("I work from nine until three", "I have 3 PM,"),
        ("I don't start work until eleven", "or 11 AM."),
        ("I can come until eleven", "or 11 AM."),
        ("I'm busy from eleven on", "or 11 AM."),
        ("Before eleven, because school ends at three", "or 11 AM."),
        ("Before eleven but after ten", "I have 10 AM, 10:30 AM, or 11 AM."),
        ("Not till 3:30", "I have 3:30 PM,"),
        ("I get off work at 4", "I have 4 PM,"),
        ("After 10", "I have 10 AM,"),
        ("After 10 but before 11", "I have 10 AM, 10:30 AM, or 11 AM."),
        ("Ten or earlier", "or 10 AM."),
        ("I'm only free until 11", "or 11 AM."),
    ],
)
async def test_a_limit_on_the_time_is_not_taken_for_the_time(dial, answer, offer):
    assert offer in await dial().tell("A follow-up with Dr. Kim on Thursday", answer)


@pytest.mark.parametrize(
    ("language", "answer", "day"),
    [
        ("en", "I'm away on Thursday, so Friday", "Friday, March 5"),
        ("en", "It doesn't matter", "Tuesday, March 2"),
        ("en", "Any day between March 10th and March 12th", "Wednesday, March 10"),
        ("ko", "오늘 빼고 아무 날이나요", "3월 3일 수요일"),
        ("ko", "목요일은 제사가 있어서 금요일이요", "3월 5일 금요일"),
    ],
)
async def test_a_day_that_comes_with_a_reason_or_is_left_open(dial, language, answer, day):
    opening = {"en": "A follow-up with Dr. Kim", "ko": "김민수 선생님 재진 예약할게요"}[language]

    assert day in await dial(language).tell(opening, answer)


@pytest.mark.parametrize(
    ("answer", "name"),
    [
        ("박 순 자 례 자 쓰세요", "박순례"),
        ("어머니 성함은 이영자 희자입니다", "이영희"),
        ("이름 쩐티타인흐엉이에요", "쩐티타인흐엉"),
        ("이름 김철수 남자예요", "김철수"),
    ],
)
async def test_an_elders_name_and_a_foreign_one(dial, answer, name):
    assert f"{name} 님" in await dial("ko").tell("김민수 선생님 재진 목요일 10시에 예약할게요", answer, BORN)


@pytest.mark.parametrize(
    ("language", "turns", "wrong"),
    [
        ("en", ["I'd like Thursday so I don't miss work on Friday"], "On Friday"),
        ("en", ["I'm back in April, so the fifth at ten"], "name"),
        ("en", ["I'm flexible, except today"], "I have"),
        ("en", ["I'm away Wednesday through Friday"], "I have"),
        ("en", ["Thursday", "I'm not very flexible"], "name"),
        ("en", ["Thursday", "I work all day"], "name"),
        ("ko", ["다음 주에 쉬니까 목요일 열 시로 해 주세요"], "3월 4일"),
        ("ko", ["아무튼 이번 주는 안 돼요"], "가능합니다"),
        ("ko", ["목요일이요", "되는 시간이 언제예요?"], "성함"),
        ("ko", ["목요일 열 시요, 전 여자 환자예요"], "생년월일"),
        ("ko", ["목요일 열 시요", "이름 아까 말한 거예요"], "생년월일"),
    ],
)
async def test_words_that_only_resemble_an_answer_are_not_taken_for_one(dial, language, turns, wrong):
    opening = {"en": "A follow-up with Dr. Kim", "ko": "김민수 선생님 재진 예약할게요"}[language]

    assert wrong not in await dial(language).tell(opening, *turns)


async def test_the_time_of_ones_own_appointment_is_no_question_about_opening_hours(dial):
    assert "생년월일" in await dial("ko").tell("예약이 되어 있는데 몇 시인지 궁금해서요")


async def test_callers_in_their_own_words_are_served_and_none_gets_a_wrong_write():
    counts = await callers.outcomes("development")

    assert not counts["wrong write"] and counts["served"] > 49 * counts["not served"]


@pytest.mark.parametrize("words", ["잉 그려요", "영어 가능한 의사 있나요", "영어 학원 끝나고 갈게요"])
async def test_words_that_only_sound_like_asking_for_english_leave_the_call_in_korean(dial, words):
    call = dial("ko")
    await call.tell(words)

    assert call.machine.state.language == "ko-KR"


@pytest.mark.parametrize(
    ("language", "answer", "offer"),
    [
        ("en", "I work mornings, so Thursday", "Thursday, March 4, I have 1"),
        ("en", "I don't work mornings, so Thursday", "Thursday, March 4, I have 9"),
        ("en", "Thursday, but he's at school in the afternoon", "or 11:"),
        ("en", "Thursday. I work from nine to three", "I have 3 PM"),
        ("en", "I have a meeting at three, so Thursday", "Thursday, March 4, I have 9"),
        ("en", "Any day but today", "Wednesday, March 3"),
        ("en", "Any day except Tuesdays", "Wednesday, March 3"),
        ("en", "The earliest, but not today", "Wednesday, March 3"),
        ("en", "I'm away today, so whenever", "Wednesday, March 3"),
        ("en", "I'm away next week, so any day after that", "Monday, March 15"),
        ("en", "I'm away this week, so as soon as possible", "Monday, March 8"),
        ("en", "What days do you have?", "Tuesday, March 2"),
        ("ko", "오전에는 일해서 목요일이요", "목요일에는 오후 1시"),
        ("ko", "목요일이요, 오전 말고요", "목요일에는 오후 1시"),
        ("ko", "오전에는 수업이 없어서 목요일 오전이요", "목요일에는 오전 9시"),
        ("ko", "화요일만 아니면 아무 때나요", "3월 3일 수요일"),
        ("ko", "이번 주 빼고 제일 빠른 날이요", "3월 8일 월요일"),
        ("ko", "이번 주 말고 아무 때나요", "3월 8일 월요일"),
        ("ko", "다음 주는 출장이라서 그 이후 아무 때나요", "3월 15일 월요일"),
        ("ko", "이번 주 말고 목요일이요", "3월 11일 목요일"),
        ("ko", "이번 주 말고 다음 주 목요일이요", "3월 11일 목요일"),
        ("ko", "다음 주 말고 이번 주 목요일이요", "3월 4일 목요일"),
        ("ko", "언제 가능해요?", "3월 2일 화요일"),
    ],
)
async def test_a_day_or_a_time_that_the_caller_ruled_out_is_not_offered(dial, language, answer, offer):
    opening = {"en": "A follow-up with Dr. Kim", "ko": "김민수 선생님 재진 예약할게요"}[language]

    assert offer in await dial(language).tell(opening, answer)


@pytest.mark.parametrize(
    ("language", "opening", "question"),
    [
        ("en", "A follow-up with Dr. Kim on Thursday", "What times are available?"),
        ("ko", "김민수 선생님 재진 목요일에 예약할게요", "되는 시간이 언제예요?"),
    ],
)
async def test_asking_what_is_free_gets_the_times_again_and_is_no_miss(dial, language, opening, question):
    call = dial(language)
    offer = await call.tell(opening)

    assert offer.endswith(await call.tell(question, question))


@pytest.mark.parametrize(
    ("language", "turns", "heard"),
    [
        ("en", ["Any day but today or tomorrow"], "Thursday, March 4"),
        ("en", ["Any day except Tuesday, Wednesday and Thursday"], "Friday, March 5"),
        ("en", ["Not Tuesday, Wednesday"], "Wednesday, March 3"),
        ("en", ["Tuesday and Wednesday are no good"], "What day"),
        ("en", ["Thursday's no good, I have dialysis"], "What day"),
        ("en", ["I'm going away on Friday so before then"], "one exact day"),
        ("en", ["Thursday", "Ten is too early"], "What time"),
        ("en", ["Thursday", "Any time but nine"], "What time"),
        ("en", ["Thursday", "My carer comes at ten, so after that"], "I have 10 AM"),
        ("ko", ["오늘 내일 빼고 아무 때나요"], "3월 4일 목요일"),
        ("ko", ["화요일하고 수요일 빼고 아무 날이나"], "3월 4일 목요일"),
        ("ko", ["목요일은 약속이 있어서 안 되고 금요일도 힘들어요"], "날짜"),
        ("ko", ["금요일은 곤란한데요"], "날짜"),
        ("ko", ["목요일이요", "오전에 안 돼요?"], "오전 11시 45분에"),
        ("ko", ["목요일이요", "오후는 안 되나요"], "목요일에는 오후"),
        ("ko", ["목요일이요", "열 시는 너무 일러요"], "몇 시"),
        ("ko", ["목요일이요", "아홉 시만 빼고 아무 때나요"], "몇 시"),
        ("ko", ["목요일이요", "열한 시 전에는 못 가요"], "목요일에는 오전 11시"),
        ("ko", ["목요일은 제사가 있고 금요일은 김장해요"], "날짜"),
        ("en", ["Thursday", "I have to be at work by eleven"], "or 11 AM"),
        ("ko", ["목요일이요", "열한 시까지 출근해야 돼요"], "오전 11시에 가능"),
        ("ko", ["목요일이요", "두 시까지는 일해요"], "목요일에는 오후 2시"),
        ("ko", ["목요일이요", "세 시부터는 바빠요"], "오후 3시에 가능"),
        ("ko", ["목요일이요", "두 시에 출근이라 그 전에요"], "오후 2시에 가능"),
    ],
)
async def test_a_refusal_covers_a_whole_list_and_turns_a_limit_round(dial, language, turns, heard):
    opening = {"en": "A follow-up with Dr. Kim", "ko": "김민수 선생님 재진 예약할게요"}[language]

    assert heard in await dial(language).tell(opening, *turns)
