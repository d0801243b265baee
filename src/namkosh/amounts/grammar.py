"""The grammar of amounts, dates and times, for every language. `patterns.py` explains the notation.

The text is read from the left. Of the rules that match at a lexeme, the one that reads most lexemes wins, and of those
the earliest. A score estimates the share of the rule's matches in news that are right: see
docs/benchmarks/amounts.md.
"""

from typing import NamedTuple


class Rule(NamedTuple):
    label: str | None
    """None for a look-alike, which is passed over. An amount's unit, if it has one, overrides label and subtype."""
    subtype: str | None
    score: float
    pattern: str
    has_value: bool = True
    follows_person: bool = False
    """Whether the match is kept only in brackets directly after a person's name."""


def _make_look_alike(pattern: str) -> Rule:
    return Rule(None, None, 0.0, pattern)


_MEASURED = "unit|counted|oclock|label_after"
"""What shows that the number before it is no day, year or minute."""
_DAY = "day.~genitive.~weak day_word.bare? hyphen|slash.glued?"
_YEAR_OF = "leading_year_word.bare? year.~locative year_word.~locative? comma|possessive|slash?"
_YEAR_AFTER = f"comma|hyphen|slash? leading_year_word.bare.~unit? year year_word? !{_MEASURED}"
_PART = "part_of_day about.~number? about.~number?"
_BARE_PART = "part_of_day.bare about.~number? about.~number?"
_SURE_PART = "part_of_day.bare.~doubtful about.~number? about.~number?"
_ENDS_NUMBER = f"!{_MEASURED}|month|day_word|year_word"
_HOUR = "hour.~ordinal"
_MINUTES = "minute.bare minute_word"

_LOOK_ALIKES = (
    _make_look_alike("article counter"),  # একটি
    _make_look_alike("article loose.bare"),  # এক দিন, "once"
    _make_look_alike("label_before.bare hyphen|mark? digits.~scaled.~date !unit|month|year_word|counted"),  # ফোন ১৯৯০
    _make_look_alike("label_before.bare hyphen|mark? long.bare digits digits? digits? !unit|month|year_word|counted"),
    _make_look_alike("leading_unit.money digits unit.inner.~money"),  # $5kg
    _make_look_alike("long|year.digits.bare long.bare digits.~date.~clock digits? digits? !unit|month|year_word"),
    _make_look_alike("long.bare year.digits.bare digits.~date.~clock digits? digits? !unit|month|year_word"),
    _make_look_alike("year_month label_after"),  # 08/2021 දරණ
    _make_look_alike("number.~scaled label_after"),  # ১৪৪ ধারা
    _make_look_alike(
        "hyphen.glued digits.glued.~recent_year.~date.~clock.~scaled !unit|month|year_word|oclock"
    ),  # কোভিড-১৯
    _make_look_alike(
        "digits.bare.~number.~day.~year.~date.~clock digits.~date.~clock !unit|month|year_word"
    ),  # 011 2019
)

_DATES = (
    Rule("DATE", "date", 0.98, "date year_word? day_word?"),  # ০৫/০৩/২০২৪ তারিখে
    Rule("DATE", "date", 0.99, f"{_DAY} month|short_month.~locative {_YEAR_AFTER}"),  # ৫ই মার্চ, ২০২৪
    Rule("DATE", "date", 0.99, f"{_YEAR_OF} {_DAY} month day_word?"),  # ২০২৪ সালের ৫ মার্চ
    Rule(
        "DATE", "date", 0.95, f"leading_year_word.bare? year year_word? postposition.~range_word? {_DAY} month"
    ),  # 2018 में 7 मई
    # The first end of ২০২৪ সালের ১০ থেকে ১২ মার্চ.
    Rule(
        "DATE",
        "date",
        0.97,
        "leading_year_word.bare? year year_word? possessive? day day_word? (range_word) (day) (month|day_word)",
    ),
    *(  # The first end of জুনের ৩ থেকে ৭ তারিখ.
        Rule(
            "DATE", "date", 0.95, f"{year} month month_word? postposition? day (range_word) (day) (range_end|day_word)"
        )
        for year in (_YEAR_OF, "")
    ),
    Rule("DATE", "date", 0.97, f"short_year.bare year_word.genitive {_DAY} month"),  # ৭১ সালের ৭ মার্চ
    Rule(
        "DATE",
        "date",
        0.97,
        f"{_DAY} month|short_month.bare hyphen|slash.glued minute_as_year.digits.glued",
        has_value=False,
    ),
    Rule("DATE", "date", 0.98, "month.bare year.~locative possessive? day day_word"),  # मार्च 2021 की 9 तारीख
    Rule("DATE", "date", 0.98, "year.bare hyphen|slash.glued month|short_month.bare hyphen|slash.glued day.digits"),
    Rule("DATE", "date", 0.98, "year.bare hyphen|slash.glued day.digits hyphen|slash.glued month|short_month"),
    Rule(
        "DATE", "date", 0.99, f"{_YEAR_OF} month.~locative month_word? possessive? day day_word"
    ),  # 2024 මාර්තු මස 5 වැනිදා
    Rule("DATE", "date", 0.97, f"{_YEAR_OF} month.bare month_word? day.digits.~indefinite !{_MEASURED}"),
    Rule(
        "DATE",
        "date",
        0.98,
        f"month|short_month.bare hyphen|slash|comma|closing_bracket.glued? day.~weak {_YEAR_AFTER}",
    ),  # মার্চ ৫, ২০২৪
    Rule("DATE", "date", 0.98, f"{_DAY} month day_word?"),  # একুশে ফেব্রুয়ারি
    Rule("DATE", "date", 0.98, "month.~locative month_word.~locative? possessive? day day_word"),  # মার্চের ৫ তারিখ
    Rule("DATE", "date", 0.98, f"month.~locative month_word.~locative? possessive? day day_word {_YEAR_AFTER}"),
    Rule("DATE", "date", 0.95, f"month.bare hyphen.glued day.digits.glued {_ENDS_NUMBER}"),  # अक्टूबर-2
    Rule(
        "DATE",
        "date",
        0.90,
        f"month.bare.~doubtful day.bare.~digits.~ordinal.~weak.~article.~doubtful {_ENDS_NUMBER}|word.~postposition",
    ),
    Rule(
        "DATE", "date", 0.95, f"month.bare.~doubtful month_word.bare? day.digits.~indefinite !{_MEASURED}|month"
    ),  # මැයි 10
    Rule("DATE", "month", 0.97, f"{_YEAR_OF} month month_word?"),  # ২০২৪ সালের মার্চে
    Rule("DATE", "month", 0.96, f"month.bare {_YEAR_AFTER}"),  # মার্চ ২০২৪
    Rule("DATE", "month", 0.85, f"year_month !{_MEASURED}|year_word"),  # 08/2021
    Rule("DATE", "month", 0.98, "month.bare month_word"),  # মে মাসে
    Rule("DATE", "month", 0.75, "month.~doubtful.~bare"),  # মার্চে
    # Before a noun, an uninflected month is part of a name: জুলাই সনদ.
    Rule("DATE", "month", 0.75, "month.~doubtful !word|counted|count_cue"),
    Rule("DATE", "month", 0.75, "(month_cue) month.~doubtful !number|digits|month_word|comma|hyphen"),  # গত জুলাই ঢাকায়
    Rule("DATE", "date", 0.93, "day.digits day_word"),  # ৫ তারিখে
    Rule("DATE", "date", 0.93, "day.~weak.~article.~ordinal day_word.~unit.~doubtful"),
    Rule("DATE", "date", 0.98, "(today|weekday) (mark) day.digits.bare (mark)"),  # අද (12)
    Rule("DATE", "date", 0.98, "weekday"),
    Rule("DATE", "year", 0.99, "leading_year_word.bare? year.bare year_word.~indefinite"),  # ১৯৭১ সালে
    Rule("DATE", "year", 0.90, "short_year.bare year_word.~unit"),  # ৭১২ খ্রিস্টাব্দে
    Rule("DATE", "year", 0.98, f"leading_year_word.bare year.~indefinite !{_MEASURED}"),  # सन् 1857
    Rule("DATE", "year", 0.95, f"leading_year_word.bare.~unit.~leading_unit short_year !{_MEASURED}"),
    Rule("DATE", "year", 0.98, "leading_year_word.bare year|short_year.bare year_word.~unit"),  # सन् 261 ईसा पूर्व
    Rule(
        "DATE", "year", 0.95, f"leading_year_word.bare.~unit hundreds.bare year_tail.~digits !{_MEASURED}"
    ),  # सन उन्नीस बावन
    Rule("DATE", "year", 0.95, "hundreds.bare year_tail.~digits.bare year_word.~unit"),  # উনিশ বাহান্ন সালে
    Rule("DATE", "year", 0.95, "year.digits.locative"),  # 1857 में
    Rule("DATE", "year", 0.93, "recent_year.~indefinite.~round"),  # A round number needs a word for "year".
    Rule("DATE", "year", 0.90, "recent_year.round.~bare.~indefinite"),
    Rule("DATE", "period", 0.95, "ordinal|digits.bare century.~unit", has_value=False),  # ১৯ শতকে
    Rule("DATE", "period", 0.95, "year|large.~locative comma|possessive? century", has_value=False),  # 1970 के दशक
    Rule("DATE", "period", 0.95, "ordinal|large.~locative century", has_value=False),  # নব্বইয়ের দশক
)

_TIMES = (
    *(
        Rule("TIME", "time", 0.99, f"{part} {_HOUR}.bare {rest}")
        for part in (_PART, "")
        for rest in (
            f"oclock.bare past? {_MINUTES} second.bare second_word",
            f"oclock.bare past? {_MINUTES}",  # ৭টা ১৫ মিনিটে
            f"past {_MINUTES}",  # 7 बजकर 15 मिनट
            "past minute",
            "oclock.bare? before_hour minutes_before.bare minute_word",  # 10 बजने में 5 मिनट
            "oclock.bare? before_hour minutes_before",
            "colon minute.digits.bare oclock",  # 6: 45 बजे
            "oclock.~counter",  # ৭ বজাত
        )
    ),
    Rule("TIME", "time", 0.97, f"{_PART} {_HOUR}.bare oclock.bare minute.digits !{_MEASURED}|month"),  # রাত ৮টা ১০
    Rule("TIME", "time", 0.95, f"{_PART} {_HOUR}.digits.bare colon minute.digits minute_word? {_ENDS_NUMBER}"),
    Rule(
        "TIME", "time", 0.90, f"{_SURE_PART} {_HOUR}.bare.~range minute.~digits.~weak.~doubtful oclock? {_ENDS_NUMBER}"
    ),  # शाम आठ चालीस
    Rule(
        "TIME", "time", 0.95, f"{_PART} {_HOUR}.bare (range_word|conjunction) (hour) !unit.~oclock"
    ),  # शाम पांच से छह बजे
    Rule("TIME", "time", 0.98, f"{_PART} {_HOUR}.about oclock"),  # পুৱা ৫ মান বজাত
    Rule("TIME", "time", 0.97, f"{_PART} {_HOUR}.joining minute.~indefinite"),  # උදේ හතයි දහයට
    Rule("TIME", "time", 0.99, f"{_BARE_PART} {_HOUR}.bare oclock.~doubtful"),  # সকাল ৯টা
    Rule("TIME", "time", 0.98, f"{_PART} {_HOUR}.bare locative|genitive.oclock"),  # সকালে ৯টায়
    Rule("TIME", "time", 0.98, f"{_PART} {_HOUR}.bare oclock (time_cue)"),  # সকালে ৯টা থেকে
    Rule("TIME", "time", 0.98, f"{_BARE_PART} clock|dotted.~indefinite minute_word|oclock? meridiem? !unit"),
    Rule("TIME", "time", 0.98, f"{_PART} clock|dotted.~indefinite minute_word|oclock.~bare? !unit"),
    Rule("TIME", "time", 0.95, f"{_SURE_PART} {_HOUR}.digits.~indefinite.~large !{_MEASURED}|month|day_word"),
    Rule("TIME", "time", 0.95, f"{_SURE_PART} {_HOUR}.~bare.~indefinite.~large.~weak"),  # උදේ හයට
    Rule("TIME", "time", 0.98, f"{_HOUR}.~indefinite oclock.bare? meridiem !hour"),  # 9.30 pm
    Rule("TIME", "time", 0.98, "clock|dotted.bare oclock? part_of_day.~doubtful !hour"),  # ৪:১৫ বিকেলে
    Rule("TIME", "time", 0.98, f"{_PART} {_HOUR}.bare meridiem"),
    Rule("TIME", "time", 0.95, f"{_HOUR}.bare oclock.~counter part_of_day.bare !hour"),  # 5 बजे शाम
    Rule("TIME", "time", 0.86, f"{_HOUR}.bare.~large.~article oclock.locative.~doubtful"),  # ৫টায়
    Rule("TIME", "time", 0.95, f"{_HOUR}.bare.~large.~article oclock (time_cue)"),  # ৫টার দিকে
    Rule("TIME", "time", 0.95, "hour.fraction oclock.~doubtful"),  # সাড়ে ৫টা
    Rule("TIME", "time", 0.95, "clock|dotted.~day oclock"),  # ৫.৩০টা
    # A number of hours has an indefinite suffix: පැය 1610ක්.
    Rule("TIME", "time", 0.90, "clock_word.bare compact_clock.~bare.~indefinite.~scaled"),  # පැය 1600ට
    Rule("TIME", "time", 0.90, "clock_word.bare compact_clock.bare.~round.~scaled !unit"),
    Rule("TIME", "time", 0.90, "clock_word.bare compact_clock.bare.~scaled (range_word|range_end)"),
    Rule("TIME", "time", 0.75, "clock minute_word.~bare? !unit"),  # ৯ঃ১৫
)

_AMOUNTS = (
    Rule("CUR", "money", 0.99, "number.bare unit.money.bare.~cent conjunction? cents.bare cent"),  # ৫ টাকা ৫০ পয়সা
    Rule("CUR", "money", 0.99, "leading_unit.money.bare number.~indefinite conjunction? cent.bare cents"),
    Rule("CUR", "money", 0.99, "leading_unit.money.bare number.bare conjunction? cents.bare cent"),  # ₹20 और 50 पैसे
    Rule("CUR", "money", 0.97, "number.bare nationality.bare unit.money"),  # 500 नेपाली रुपये
    Rule("CUR", "money", 0.97, "repeated.bare unit.money"),  # 500-500 रुपये, "500 each"
    Rule(
        "CUR",
        "money",
        0.90,
        f"number.bare unit.money.bare.~cent cents.~digits.~weak.~doubtful.~article.~ordinal {_ENDS_NUMBER}|word",
        has_value=False,
    ),  # රු. 5යි ශත 50
    Rule("CUR", "money", 0.99, "leading_unit.money.bare number money.~leading_unit?"),  # ₹500
    Rule("PCT", None, 0.99, "leading_unit.percent.bare number share|percent|counter?"),  # শতকরা ৮০ ভাগ
    Rule("QTY", "quantity", 0.97, "leading_unit.bare minus? number.~bare"),  # මීටර් 5ක්
    Rule("QTY", "quantity", 0.97, "leading_unit.bare minus? number !unit.~leading_unit !month"),
    Rule("QTY", "quantity", 0.98, "minus number.bare unit"),  # মাইনাস ২ ডিগ্রি
    Rule("QTY", "quantity", 0.90, "hyphen_as_minus.~glued number.bare.glued unit.signed"),  # -2%
    Rule("PCT", None, 0.95, "number.bare.large unit.share.~genitive.~locative"),  # ৮০ ভাগ
    Rule("QTY", "quantity", 0.97, "number.bare hyphen.glued? unit.~share !digits.glued.~inner"),  # ৫ কেজি
    Rule("QTY", "period", 0.95, "number.article unit.loose.~counter (time_cue)"),  # এক দিন পর
    Rule("QTY", "quantity", 0.95, "unit.bare.~counter.~share number.about"),  # মাইল তিনেক
    Rule("CUR", "money", 0.90, "number.bare.digits.~recent_year leading_unit.money !number"),  # 500 රුපියල්
    Rule("CUR", "money", 0.70, f"unit.money.bare number.digits.large.bare.~year !{_MEASURED}|month|year_word|day_word"),
    Rule("QTY", "count", 0.95, "number.bare.~weak.~article.~vague.~implied (counted)"),  # ৫ শিশু
    Rule("QTY", "count", 0.90, f"(count_cue) number.digits.~recent_year !{_MEASURED}|month|day_word|year_word"),
    Rule(
        "QTY", "count", 0.85, f"(price_cue) number.recent_year.bare {_ENDS_NUMBER}|postposition|range_word"
    ),  # দাম ২০০০
    Rule("QTY", "count", 0.85, f"(price_cue) (about) number.recent_year.bare {_ENDS_NUMBER}|postposition|range_word"),
    Rule("QTY", "age", 0.95, "(opening_bracket) age.bare (closing_bracket)", follows_person=True),  # রফিক মিয়া (৪৫)
    Rule("QTY", "count", 0.80, "number.bare.~digits possessive ordinal", has_value=False),  # बीस का पांचवां, a fraction
    Rule("QTY", "count", 0.90, "number.divide.~bare.~year any_number.indefinite", has_value=False),  # තුනෙන් දෙකක්
    Rule("QTY", "count", 0.96, "number.indefinite.~article.~vague"),  # 25ක්
    Rule("QTY", "count", 0.90, "number.scaled.~implied.~vague"),  # ৫ লাখ
    Rule("QTY", "count", 0.86, "number.grouped"),  # ১,২৫,০০০
    Rule("QTY", "count", 0.80, "ordinal.bare.~weak.~doubtful.~digits (portion)", has_value=False),  # पांचवां हिस्सा
    Rule("QTY", "ordinal", 0.95, "ordinal.~weak.~doubtful"),  # ৫০তম
)

RULES = (*_LOOK_ALIKES, *_DATES, *_TIMES, *_AMOUNTS)
