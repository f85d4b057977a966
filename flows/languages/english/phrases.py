"""What callwarden listens for in English, beside the lists in the .ini files."""

import re

from flows.languages.english.limits import IS_BUSY
from flows.languages.language import Patterns, Phrases, words

_NAME_ENDS = (
    r"(?=\s*(?:[.,!?]|$)| (?:and|i|i'd|i'm|at|on|for|please|thanks|thank|next|tomorrow|speaking|calling|here|is)\b)"
)
_NAME = rf"([^\W\d][\w' -]{{0,60}}?){_NAME_ENDS}"
_CAPITALISED = r"(?-i:([A-Z][\w'-]+(?: (?!I\b)[A-Z][\w'-]+){1,3}))"
_RELATIVE = (
    r"my (?:little |baby )?(?:son|daughter|wife|husband|mother|father|mom|mum|dad|child|boy|girl|baby|partner|brother"
    r"|sister|grand\w+|friend|neighbou?r)"
)
_CLINICIAN = r"(?:doctor|physician|nurse|specialist|surgeon|dentist|midwife|physio|\w+ologist|\w+iatri(?:st|cian))"

PHRASES = Phrases(
    closing=words("goodbye, bye, have a good day, have a great day, have a nice day, have a wonderful day"),
    yes="yes",
    no="no",
    endings=(),
    suffixes=words("s, es"),
    synonyms=(
        words("pediatrics, paediatrics, pediatrician, paediatrician, children's doctor, kids' doctor, child doctor"),
        words("dermatology, dermatologist, skin doctor, skin clinic, skin specialist"),
        words("cardiology, cardiologist, heart doctor, heart clinic, heart specialist"),
        words("ophthalmology, ophthalmologist, eye doctor, eye clinic, eye specialist"),
        words("otolaryngology, ENT, ear nose and throat, ear doctor"),
        words("orthopedics, orthopaedics, orthopedist, ortho, bone doctor"),
        words("gynecology, gynaecology, obstetrics, obstetrics and gynecology, OB-GYN, gynecologist, women's health"),
        words("dentistry, dental, dentist"),
        words("psychiatry, psychiatrist, mental health"),
        words("neurology, neurologist"),
        words("internal medicine, internist"),
        words("family medicine, general practice, primary care, family doctor, GP"),
        words("physiotherapy, physical therapy, physio, physiotherapist, physical therapist"),
    ),
    answers={
        "yes_or_no": words("yes, no"),
        "day": words("Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday, today, tomorrow"),
        "number": words("zero, one, two, three, four, five, six, seven, eight, nine, ten"),
        # In their natural order, Whisper would count along.
        "time": words(
            "nine, four, one, six, eleven, three, twelve, five, eight, two, seven, ten, two thirty, ten o'clock"
        ),
    },
    examples={
        "calls": "Stop calling me",
        "recording": "Do not record this call",
        "suicide": "I want to end my life",
        "choking": "He is choking",
        "allergy": "Her throat is swelling",
        "poisoning": "He swallowed bleach",
        "pregnancy": "My waters have broken",
        "seizure": "She is having a seizure",
        "stroke": "His face is drooping",
        "chest": "I have chest pain",
        "injury": "He fell off the roof",
        "bleeding": "She is bleeding heavily",
        "breathing": "He can't breathe",
        "consciousness": "She is unconscious",
        "other": "I need an ambulance",
        "language": "English, please",
        "asks_for_person": "Let me speak to a person",
    },
)

PATTERNS = Patterns(
    hesitation=re.compile(r"\b(?:u+[hm]+|h+m+|e+r+m*|a+h+)\b", re.I),
    errand=re.compile(
        r"\b(?:(?:let me|i'll|i will|i'm|i|just|to)(?: (?:just|go|and|quickly|have to|need to))*"
        r" (?:get(?! \w+(?:ed|y|er|se)\b)|find|grab|fetch|look|check|ask|think(?= about|\W*$)|writ|jot|pull|turn|answer"
        r"|put|open|read|dig|(?:getting|grabbing|putting)(?= (?:my|an?|the)\b))(?:e|ing)?|i need my)\b[^,.?!]*",
        re.I,
    ),
    month=re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)", re.I),
    bare_hour=re.compile(r"(?<![\d:.])(?:1[0-2]|\d)\W*$"),
    digit=re.compile(r"\d|\b(?:oh|double|triple)\b"),
    phone_number=re.compile(r"1?[2-9]\d{9}|0\d{10}"),
    resident_number=re.compile(r"\b(?:resident|registration|alien) (?:\w+ )?number", re.I),
    card_number=re.compile(r"\b(?:(?:credit|debit|bank) card|(?<!insurance )card number|visa|mastercard|amex)\b", re.I),
    question=re.compile(r"^\W*(?:what|where|when|how|which|is|are|do|does|can)\b", re.I),
    non_answer=re.compile(
        r"\b(?:I (?:can|do|did)(?:not|n?['’]t| not)|I(?: am|['’]m) (?:here|unable|not (?:sure|able))|hear you|help)\b",
        re.I,
    ),
    offers_a_change=re.compile(r"\b(?:cancel|change|move|reschedule)\b.*\?", re.I),
    musing=re.compile(r"(?<!uh[ -])\b(?:huh|you say)\W*$|^\W*(?:cancel|book)(?: it)?(?:\.\.\.|…)$", re.I),
    large_number=re.compile(r"hundred|thousand|million|half"),
    not_leaving_before=re.compile(
        r"(?<!\bi'll )(?<!\bi will )"
        r"\b(?:say|says|said|saying|kiss|wave|mean|meant|word|like|a|the|(?:if|when|do) you)\W*$"
    ),
    not_leaving_after=re.compile(
        r"\W? ?(?:(?:to|of) (?!you)|(?:not|in mind|available|week|when you|on the)\b)|[^,.!]*\?"
    ),
    secondhand=re.compile(
        r"(?<!\bas )(?<!\blike )\byou(?:'re| are)? (?:said|saying|mentioned|were told)\b|\bsorry (?:to hear|your)\b",
        re.I,
    ),
    key=re.compile(r"(\d)"),
    part_break=re.compile(
        r"(?<=[.?!;])(?<!\bdr\.)(?<!\bmr\.)(?<!\bmrs\.)(?<!\b[ap]\.)(?!\d)"
        r"|(?:,| and| but| also| then)+ "
        r"(?=(?:where|what|how|is there|are you|do you|can|could|book|cancel|i'd|i also)\b)",
        re.I,
    ),
    reason=re.compile(
        rf"^.*(?:{IS_BUSY}|\b(?:away|busy|can't|cannot|not free))\b.*? so,? (?!that |long as |i |i'm |we )", re.I
    ),
    wish=re.compile(
        r"\b(?:with |see )?(?:dr\b\.? ?[a-z]\w+|(?-i:[Dd]octor [A-Z][a-z]\w+))"
        rf"|\bwith (?:the|a|an|my|your) (?:\w+ )?{_CLINICIAN}\b"
        r"|\b(?:the |a |an )?(?:(?:skin|eye|heart|ear|foot|lady|female|woman|male|same|children's) doctor"
        r"|\w+ologist|\w+iatri(?:st|cian|cs)|\w{3,}(?<!techn)(?<!ap)ology)\b"
        r"|\b(?:an? )?(?:wheelchair|interpreter|translator|chaperone)\b"
        rf"|\b(?:me and {_RELATIVE}|{_RELATIVE} and (?:me|myself)|(?:both|the two) of us)\b",
        re.I,
    ),
    shift=re.compile(
        r"^(?=(?P<earlier>.*\b(?:earlier|sooner|forward)\b)?).*?"
        r"(?:\b(?:by|back|forward|it) |(?=\w+ \w+ (?:later|earlier|sooner)))"
        r"\b(?P<count>a|one|two|three|[1-3]) (?:day|(?P<weeks>week))s?\b",
        re.I,
    ),
    department=re.compile(r"olog|iatri|(?:skin|eye|heart|ear|foot) doctor", re.I),
    title=re.compile(r"\b(?:dr|doctor|doc|prof|professor|nurse|md)\b\.?", re.I),
    titled=re.compile(r"\b(?:dr|doctor|doc|prof|professor|nurse)\b\.? ?([^\W\d]+)", re.I),
    patient_introduced=re.compile(
        rf"\b(?:(?:his|her|their|patient's|{_RELATIVE}'s) name(?: is|'s)|patient is|(?:it's|it is) for|{_RELATIVE},?)"
        rf" {_CAPITALISED}",
        re.I,
    ),
    name_introduced=(
        re.compile(rf"\b(?:name is|name's|name to|under the name(?: of)?|in the name of) {_NAME}", re.I),
        re.compile(rf"\b(?:this is|i am|i'm|it's for|it is for|under|for {_RELATIVE},?) {_CAPITALISED}", re.I),
    ),
    name_answered=(
        re.compile(rf"\b(?:{_RELATIVE},?(?: is| called)?|under|called) {_NAME}", re.I),
        re.compile(
            r"(?:^|[,.] )(?:(?:yes|yeah|sure|okay|oh|um|uh|well|so)\W+)*"
            r"(?:(?:(?:it|s?he|that)(?:'s| is)|this is|i am|i'm|(?:that|it) would be|that'd be|put|just)"
            r"(?: for)? |for )?" + _NAME,
            re.I,
        ),
        re.compile(_CAPITALISED),
    ),
)
