"""Lists of people to call, as spreadsheets save them."""

from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from bot.cli import app
from bot.outbound.call_list import read_list
from bot.outbound.requests import NotCallable
from bot.storage.database import Database
from bot.tools import BUILT_IN_TOOLS
from flows.loading import load_flow
from tests.flow_files import flow_of, leave, reminding_clinic, saved

CLEAN = 'to,name,test\n01023456789,김민수,내시경\n0223456789,"Lee, Ann",X-ray\n'
CALLS = [("+821023456789", "김민수", {"test": "내시경"}), ("+82223456789", "Lee, Ann", {"test": "X-ray"})]


def korean_clinic():
    flow = reminding_clinic()
    flow["business_data"] |= {"country": "KR", "timezone": "Asia/Seoul", "numbers": ["0212345670"]}
    return flow


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    return load_flow(saved(korean_clinic(), tmp_path_factory.mktemp("flow")), BUILT_IN_TOOLS)


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "cp949", "utf-16")),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        "sep=;\nto;name;test\n1023456789;김민수;내시경\n223456789;Lee, Ann;X-ray\n".encode(),
        "전화번호\t성명\tTest\n010-2345-6789\t김민수\t내시경\n02)2345-6789\tLee, Ann\tX-ray".encode("utf-16"),
        (
            '3월 검진 안내,,,\n,,,\n번호,이름,연락처,test\n1,김민수,="01023456789",내시경\n'
            ',,,\n2,"Lee, Ann",\'0223456789,X-ray,\n\n'
        ).encode("cp949"),
        'Phone , Name , test\n"1,023,456,789", 김민수 ,내시경\n+82 2 2345 6789, "Lee, Ann",X-ray\n'.encode(),
        CLEAN.replace("01023456789", "821023456789").replace("0223456789", "223456789.0").encode(),
    ],
)
def test_each_way_of_saving_gives_the_same_calls(loaded, content):
    assert [(x.number, x.name, x.custom) for x in read_list(content, loaded, ()).requests] == CALLS


def test_a_bare_column_of_numbers_and_times_to_call(loaded):
    assert len(read_list(b"01023456789\n1023456780\n", loaded, ()).requests) == 2
    day = datetime.now(loaded.flow.business_data.zone) + timedelta(days=3)
    forms = ("%Y-%m-%d 14:30", "%Y. %m. %d. 오후 2:30:00", "%Y/%m/%d 2:30 PM", "%Y-%m-%dT05:30:00Z")
    text = "to,not_before\n" + "".join(f"01023456789,{day.strftime(form)}\n" for form in forms)
    assert {f"{x.not_before:%H:%M}" for x in read_list(text.encode(), loaded, ()).requests} == {"05:30"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("title\n\nto\n01023456789\n1.02346E+09\n", 'Row 5: The spreadsheet has cut the number to "1.02346E+09"'),
        ("to,name\n,김민수\n", "Row 2: It has no telephone number."),
        ("to,name\n01023456789,\n", "Row 2: It has no name"),
        ("to,name\n01023456789,Lee, Ann\n", "Row 2: It has more cells"),
        ('to,name\n01023456789,"Ann\n01023456780,Bo\n', "Row 2: A quotation mark is never closed."),
        ("to\n0603001234\n", 'Row 2: "0603001234" is a premium'),
        ("to\n+12025550123\n", "is in another country"),
        ("to\n0102345\n", "is not a telephone number"),
        ("to,not_before\n01023456789,03/04/2027\n", "Write it as 2027-03-02 14:30."),
        ("phone,mobile\n0223456789,01023456789\n", 'The columns "phone" and "mobile" mean the same.'),
        ("to,tests\n01023456789,MRI\n", 'Did you mean "test"?'),
        ("phone,First Name,Last Name\n01023456789,Ann,Lee\n", 'Did you mean "name"?'),
        ("name,age\nAnn,4\n", "No column of telephone numbers"),
        ("to\n", "no rows"),
        ("PK\x03\x04", "Save it as CSV."),
        pytest.param("to\n" + "01023456789\n" * 10_001, "over 10,000 rows", id="rows"),
        pytest.param("x" * 2_000_001, "over 2 MB", id="bytes"),
    ],
)
def test_a_list_that_may_be_misread_is_refused_with_the_row_and_the_cause(loaded, content, message):
    with pytest.raises(NotCallable) as refusal:
        read_list(content.encode(), loaded, ())
    assert message in refusal.value.args[0]


def test_nothing_else_goes_wrong_whatever_the_file(loaded, pytestconfig):
    pieces = st.sampled_from(
        [*CLEAN.split(","), *',;\t"\n\r\0', "not_before", "2027-13-01", "0000-01-01", "0001-01-01", "9" * 30]
    )

    @settings(max_examples=pytestconfig.getoption("fuzz"))
    @given(st.lists(pieces | st.text(max_size=3)).map("".join).map(str.encode) | st.binary())
    def tried(content):
        with suppress(NotCallable):
            assert all(each.number.startswith("+82") for each in read_list(content, loaded, ()).requests)

    tried()


def test_the_command_queues_a_number_or_a_whole_list_or_nothing(tmp_path):
    def run(*words):
        return CliRunner().invoke(app, list(words))

    assert run("publish", str(saved(korean_clinic(), tmp_path))).exit_code == 0
    (tmp_path / "good.csv").write_text(CLEAN)
    (tmp_path / "bad.csv").write_text(CLEAN + "123,Bo,MRI\n")

    assert (refused := run("dial", "bad.csv")).exit_code == 1 and "Row 4" in refused.output
    assert "+821023456789  김민수  test=내시경" in run("dial", "good.csv", "--dry-run").output
    assert "Queued: 2. Already queued: 0." in run("dial", "good.csv").output
    assert "Queued: 0. Already queued: 2." in run("dial", "good.csv").output
    later = f"{datetime.now(UTC) + timedelta(days=9):%Y-%m-%d} 10:00"
    assert run("dial", "good.csv", "--dry-run", "--not-before", later).output.count(later) == 2
    assert "Queued: 1." in run("dial", "010-2345-6780", "--name", "Bo").output
    with closing(Database(tmp_path / ".callwarden")) as database, database._engine.connect() as db:
        assert db.exec_driver_sql("SELECT count(*) FROM outbound").scalar() == 3


def test_the_command_dials_for_the_flow_that_places_calls_or_else_asks_which(tmp_path):
    def run(*words):
        return CliRunner().invoke(app, list(words)).output

    def publish(name, flow):
        run("publish", str(saved(flow, tmp_path).rename(tmp_path / f"{name}.json")))

    for name in ("east", "west"):
        publish(name, flow_of(leave("end", "Goodbye.")))
    assert "Give --flow as one of the flows that are served: east, west." in run("dial", "010-2345-6780")
    assert "The flow west places no calls" in run("dial", "010-2345-6780", "--flow", "west")
    publish("reminders", korean_clinic())
    assert "Queued: 1." in run("dial", "010-2345-6780")
