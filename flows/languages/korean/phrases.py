"""What callwarden listens for in Korean, beside the lists in the .ini files."""

import re

from flows.languages.language import Patterns, Phrases, words

_SURNAME = (
    "[김이박최정강조윤장임한오서신권황안송전홍유류고문양손배백허남심노하곽성차주우구민나진지"
    "엄채원천방공현함변염여추도소석선설마길연위표명기반라왕금옥육인맹제모탁국은편용예봉경사부가복태목형피두감음빈동온호범좌팽승간상시갈단견당화창옹]"
)
_ANY_NAME = r"([가-힣](?: ?[가-힣]){1,4}?)\s*"
_FULL_NAME = rf"(?<![가-힣])({_SURNAME} ?[가-힣]{{2}}|{_SURNAME}[가-힣]{{1,3}}?) ?"
# An elder's name is given with 자 after each syllable, out of respect. 여자 and 환자 are only words.
_ELDERS_NAME = rf"({_SURNAME})(?: ?[씨자])? ?([가-힣]) ?자 (?![여남환혼]자)([가-힣]) ?자(?! [가-힣] ?자)"
_AFTER_NAME = r"(?:입니다|이에요|예요|에요|이고|인데|이요|이?라고|으?로|고요|님|씨|요|[.,]|$)"
_RELATIVE = r"(?:아들|딸|아이|애|아기|남편|아내|집사람|어머니|아버지|엄마|아빠|할머니|할아버지|손자|손녀|동생|환자)"
_TITLE = r"(?:교수|원장|과장|선생|박사|의사|전문의|쌤|샘)"
_DEPARTMENT = (
    "소아청소년|소아|피부|이비인후|정형외|신경외|성형외|산부인|부인|비뇨의학|비뇨기|정신건강의학|정신|가정의학|재활의학|신경|"
    "내|외|안|치"
)

PHRASES = Phrases(
    closing=words("안녕히 계세요, 안녕히 계십시오, 안녕히 가세요, 좋은 하루 보내, 좋은 하루 되"),
    yes="네",
    no="아니요",
    endings=words("어요, 다"),
    suffixes=words("장, 료, 금, 비, 실, 증, 권, 서"),
    synonyms=(
        words("소아청소년과, 소아과"),
        words("정신건강의학과, 정신과, 신경정신과"),
        words("비뇨의학과, 비뇨기과"),
        words("산부인과, 부인과, 산과, 여성의학과"),
        words("영상의학과, 방사선과"),
        words("재활의학과, 재활과"),
        words("마취통증의학과, 통증의학과, 통증과, 마취과"),
        words("심장내과, 순환기내과"),
        words("심장혈관흉부외과, 흉부외과"),
        words("이비인후과, 귀 코 목"),
        words("건강검진, 종합검진, 검진센터"),
    ),
    answers={
        "yes_or_no": words("네, 예, 아니요"),
        "day": words("월요일, 화요일, 수요일, 목요일, 금요일, 토요일, 일요일, 오늘, 내일, 모레"),
        "time": words("오전, 오후, 9시, 10시, 11시, 12시, 1시, 2시, 3시, 4시, 5시, 30분"),
    },
    examples={
        "calls": "전화하지 마세요",
        "recording": "녹음하지 마세요",
        "suicide": "죽고 싶어요",
        "choking": "떡이 목에 걸렸어요",
        "allergy": "목구멍이 부어요",
        "poisoning": "농약을 마셨어요",
        "pregnancy": "양수가 터졌어요",
        "seizure": "경련을 하고 있어요",
        "stroke": "입이 돌아갔어요",
        "chest": "가슴이 조여요",
        "injury": "차에 치였어요",
        "bleeding": "피가 안 멈춰요",
        "breathing": "숨을 못 쉬어요",
        "consciousness": "의식이 없어요",
        "other": "살려 주세요",
        "language": "한국어로 해 주세요",
        "asks_for_person": "사람 바꿔 주세요",
    },
)

PATTERNS = Patterns(
    hesitation=re.compile(r"\b(?:음+|어+|흠+|아+)\b"),
    errand=re.compile(
        r"[^,.?!]*(?:볼|올|찾을|꺼낼|적을|쓸|세울|끌|줄일|받을|확인할|메모할)\s?(?:게[요유예]|테니까|텐데)|[^,.?!]*보고요"
    ),
    month=re.compile(r"[가-힣]월"),
    bare_hour=re.compile(r"(?:시|오전|오후)\W*$"),
    digit=re.compile(r"[\d공영일이삼사오육륙칠팔구]"),
    phone_number=re.compile(r"02\d{8}|0[13-7]\d{9}"),
    resident_number=re.compile(r"주민\s?(?:등록)?\s?번호|주민증|외국인\s?등록\s?번호|뒷\s?자리|뒤\s?(?:7|일곱)\s?자리"),
    card_number=re.compile(r"(?<!진료)(?<!진료 )카드\s?번호|(?:신용|체크)\s?카드"),
    question=re.compile(r"(?:나요|[까가]요|니까|[는은인]지요?|어디[예에]요|얼마[예에]요)\W*$"),
    non_answer=re.compile(r"모르겠|(?:드릴|알|확인할) 수 없|드리기 어렵|못했|못 (?:알아|들)|도와\s?드리|들립니다"),
    offers_a_change=re.compile(r"(?:취소|변경|바[꾸꿔]).*\?"),
    musing=re.compile(r"(?:취소|예약|변경|[시일분반])이?(?:라|라니|라고|라고요|구나|군요|란 말이[지죠])\W*$"),
    large_number=re.compile(r"\d ?[십백천만]"),
    not_leaving_before=re.compile(r"(?:시간|컨디션|날씨|오시기)\S? $"),
    not_leaving_after=re.compile(
        r"\w*\W? ?(?:라고|라는|하고 (?:인사|말)|려면|려고|고 (?:계|있)|[셨었았])|기 위|[^,.!]*\?"
    ),
    secondhand=re.compile(
        r"(?:(?:예약|취소|변경|접수|신청)[을를]? ?하|잡으|옮기|바꾸|놓으|두)셨(?!던)"
        r"|(?:됐|되었|되셨|했)(?:다[니고는면]|는지|을 )|[셔어아]야 .* 거"
    ),
    key=re.compile(r"(\d)번?"),
    part_break=re.compile(r"(?<=[.?!])(?!\d)|그리고|그런데|근데|(?<=[하주시]고) |(?<=[고데세]요) |(?<=[는은]데) "),
    reason=re.compile(
        r"^.*(?:(?:출장|근무|수업|회의|여행|제사|약속|일정|시험|(?<![가-힣\d])일)"
        r"(?:이?라서?|이어서|[이가] 있어서| 때문에)"
        r"|바빠서|안 돼서|안 되니까|못 가서|어려워서|힘들어서),? "
    ),
    wish=re.compile(
        rf"(?<![가-힣])(?:(?:{_DEPARTMENT})과"
        rf"|(?:여자|남자|같은|{_SURNAME}(?:[가-힣]{{2}})?) ?(?:의사|원장|교수|과장|선생)님?"
        rf"|휠체어|통역|수어|{_RELATIVE}(?:이?랑|하고|[와과]) (?:둘이|둘 다|저랑)|두 명|두 사람)"
    ),
    shift=re.compile(
        r"(?P<count>하루|이틀|사흘|[일이삼한두세1-3](?= ?주))(?P<weeks> ?주일?)?\S* ?(?:정도 ?|좀 ?)?"
        r"(?:미[루뤄룰]|늦[추춰출]|연기|뒤|(?P<earlier>[당땡][기겨길]|앞))"
    ),
    department=re.compile(r"과$"),
    title=re.compile(rf"{_TITLE}(?: ?선생)?님?"),
    titled=re.compile(rf"(?<![가-힣])({_SURNAME}(?: ?[가-힣]{{2}})?) ?(?:씨 ?)?{_TITLE}"),
    patient_introduced=re.compile(
        rf"{_RELATIVE}분? (?:(?:이름|성함)[은이]? )?{_FULL_NAME}(?:입니다|이에요|예요|이고|인데|이요|이?라고|님|씨)"
    ),
    name_introduced=(
        re.compile(rf"(?:이름|성함)[은이] {_ELDERS_NAME}"),
        re.compile(rf"(?:이름|성함)[은이을]\s*(?:{_RELATIVE} )?{_ANY_NAME}{_AFTER_NAME}"),
        re.compile(rf"(?:저는|{_RELATIVE}) {_FULL_NAME}(?:입니다|이에요|예요|이고|인데|이요|이?라고)"),
        re.compile(rf"{_FULL_NAME}(?:이름으로|이?라고 (?:합니다|해요|하는데))"),
    ),
    name_answered=(
        re.compile(rf"^(?:{_RELATIVE}[는가]? )?{_ELDERS_NAME}"),
        re.compile(
            rf"^(?:[네예아어][,.]? )?(?:저는 ?)?(?!.*{_RELATIVE} )"
            rf"(?!{_SURNAME}[가-힣]{{2}}(?:[여유라]|[이임][더라여유오]|임다|이?우다|라[예요]|올))"
            rf"{_ANY_NAME}"
            r"(?:입니다|이에요|예요|에요|인데요|이요|요)?[.\s]*$"
        ),
        re.compile(rf"^({_SURNAME} [가-힣] [가-힣])(?= [세석] ?(?:글자|자))"),
        # A foreigner may leave out the particle, and have a longer name.
        re.compile(
            rf"^(?:제 |저 )?이름은? (?!.*(?:이고|말고|인데|이름|[거것]|{_RELATIVE} ))"
            r"([가-힣](?: ?[가-힣]){1,8}?)(?:,? (?:[남여][자성]|본인|환자))? ?(?:입니다|이에요|예요)[.\s]*$"
        ),
        # Dialects have many more endings, but nearly every name is a surname and two syllables.
        re.compile(rf"(?<![가-힣])({_SURNAME}[가-힣]{{2}})(?=[입이임올우라여예에유인구][가-힣]{{0,4}}(?![가-힣]))"),
        re.compile(rf"{_FULL_NAME}{_AFTER_NAME}"),
    ),
)
