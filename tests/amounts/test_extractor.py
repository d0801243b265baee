"""Amounts, dates and times as people write them, and what only looks like one."""

import pytest

from namkosh.amounts.extractor import get_amount_extractor
from namkosh.text import get_default_tokenizer


def extract_amounts(lang, text):
    batch = get_default_tokenizer()([text])
    return [
        (text[batch.tokens.starts[amount.start_token] : batch.tokens.ends[amount.end_token - 1]], amount)
        for amount in get_amount_extractor(lang).extract_amounts(batch)
    ]


def parse_table(table):
    return [[cell.strip() for cell in line.split("|")] for line in table.strip().splitlines()]


# Each text is one whole amount: language, text, label, value, unit, subtype. A dash is None.
AMOUNTS = """
bn | আড়াই হাজার টাকা | CUR | 2500 | taka | money
bn | ১,২৫,০০০.৫০ টাকা | CUR | 125000.5 | taka | money
bn | পৌনে দুই লাখ টাকার | CUR | 175000 | taka | money
bn | সোয়া তিন কোটি ডলার | CUR | 32500000 | dollar | money
bn | ২ লাখ ৫০ হাজার কোটি টাকা | CUR | 2500000000000 | taka | money
bn | ৪ হাজার ৭ কোটি ২০ লাখ টাকা | CUR | 40072000000 | taka | money
bn | এক লক্ষ পঁচিশ হাজার তিনশত টাকা | CUR | 125300 | taka | money
bn | সাড়ে ৩০০ টাকায় | CUR | 350 | taka | money
bn | ৫'শ টাকা | CUR | 500 | taka | money
bn | ৭০০/- | CUR | 700 | taka | money
bn | ৳৯৯ | CUR | 99 | taka | money
bn | $5m | CUR | 5000000 | dollar | money
bn | $1.1 million | CUR | 1100000 | dollar | money
bn | ৮৮ টাকা ৭ পয়সা | CUR | 88.07 | taka | money
bn | কয়েক লাখ টাকা | CUR | - | taka | money
bn | কোটি কোটি টাকা | CUR | - | taka | money
bn | ৭.৫% | PCT | 7.5 | percent | -
bn | সাত দশমিক শূন্য পাঁচ শতাংশ | PCT | 7.05 | percent | -
bn | দশমিক ০৩ শতাংশ | PCT | 0.03 | percent | -
bn | শতকরা ৮০ ভাগ | PCT | 80 | percent | -
bn | ১২ কিঃমিঃ | QTY | 12 | kilometre | distance
bn | মাইল তিনেক | QTY | 3 | mile | distance
bn | ১০-১২ কেজি | QTY | - | kilogram | quantity
bn | দুই-তিন দিনের | QTY | - | day | period
bn | মাইনাস ৪ ডিগ্রি সেলসিয়াস | QTY | -4 | degree celsius | quantity
bn | দেড়শ বছর | QTY | 150 | year | period
bn | নয় মাস | QTY | 9 | month | period
bn | ৩১টি | QTY | 31 | - | count
bn | তিনজোড়া | QTY | 3 | pair | count
bn | ৫০তম | QTY | 50 | - | ordinal
as | ডেৰ লাখ টকা | CUR | 150000 | rupee | money
as | চাৰে তিনি কোটি টকাৰে | CUR | 35000000 | rupee | money
as | এশ পঞ্চাশ টকা | CUR | 150 | rupee | money
as | ১২ কি.মি.ৰ | QTY | 12 | kilometre | distance
as | ছমাহ | QTY | 6 | month | period
as | বাৰজন | QTY | 12 | person | count
si | රු. 1,250.50 | CUR | 1250.5 | rupee | money
si | රුපියල් මිලියන දෙකහමාරක් | CUR | 2500000 | rupee | money
si | රුපියල් මිලියන දහසක් | CUR | 1000000000 | rupee | money
si | රුපියල් එක් ලක්ෂ පනස් දහසක් | CUR | 150000 | rupee | money
si | රුපියල් ලක්ෂ දෙකයි පනස්දාහයි | CUR | 250000 | rupee | money
si | රුපියල් දෙකෝටි හැටලක්ෂයක් | CUR | 26000000 | rupee | money
si | ඩොලර් 12යි ශත 5ක් | CUR | 12.05 | dollar | money
si | සියයට හතයි දශම පහක් | PCT | 7.5 | percent | -
si | 12.5%කින් | PCT | 12.5 | percent | -
si | කිලෝ මීටර් විසිපහක් | QTY | 25 | kilometre | distance
si | පැය 2 1/2ක් | QTY | 2.5 | hour | period
si | ලක්ෂ 3 ½ක් | QTY | 350000 | - | count
si | වසර 2000ක් | QTY | 2000 | year | period
si | හාර ලක්ෂයක් | QTY | 400000 | - | count
si | තිදෙනෙකුට | QTY | 3 | person | count
hi | सवा दो लाख रुपये | CUR | 225000 | rupee | money
hi | ४२ अरब डॉलर | CUR | 42000000000 | dollar | money
hi | साढ़े सात प्रतिशत | PCT | 7.5 | percent | -
hi | पौने दो किलो | QTY | 1.75 | kilogram | quantity
hi | चार सौ नवासी रुपये | CUR | 489 | rupee | money
hi | पांच सौ एकतीस रुपये | CUR | 531 | rupee | money
hi | छह हज़ार और दो सौ रुपये | CUR | 6200 | rupee | money
hi | 75 रुपये और 25 पैसे | CUR | 75.25 | rupee | money
hi | 900 पाकिस्तानी रुपये | CUR | 900 | rupee | money
hi | ₹12 L | CUR | 1200000 | rupee | money
hi | 4-4 लाख रुपये | CUR | 400000 | rupee | money
hi | आठ पॉइंट दो प्रतिशत | PCT | 8.2 | percent | -
hi | 3.8 × 10^5 किलोमीटर | QTY | 380000 | kilometre | distance
hi | 2 × 10⁶ टन | QTY | 2000000 | tonne | quantity
hi | तीन बटा चार लीटर | QTY | 0.75 | litre | quantity
hi | 2 1/4 इंच | QTY | 2.25 | inch | distance
hi | 41 सेल्सियस | QTY | 41 | degree celsius | quantity
hi | 700 एमबी | QTY | 700 | megabyte | quantity
hi | 72 घण्टों | QTY | 72 | hour | period
hi | 6ठी | QTY | 6 | - | ordinal
bn | তিন পয়েন্ট আট শতাংশ | PCT | 3.8 | percent | -
bn | ১/২ লিটার | QTY | 0.5 | litre | quantity
bn | ৪৫ টাকা ও ২৫ পয়সা | CUR | 45.25 | taka | money
as | ছয় পইণ্ট দুই শতাংশ | PCT | 6.2 | percent | -
si | සියයට හයයි දශම තුනයි අටක් | PCT | 6.38 | percent | -
si | සියයට දෙකයි දශම තිස්පහක් | PCT | 2.35 | percent | -
"""

DATES_AND_TIMES = """
bn | ০৫/০৩/২০২৪ তারিখে | DATE | 2024-03-05 | date
bn | ১৬ই ডিসেম্বর, ১৯৭১ | DATE | 1971-12-16 | date
bn | ১৯৭১ সালের ২৬শে মার্চ | DATE | 1971-03-26 | date
bn | ২০২৪-এর ৫ মার্চ | DATE | 2024-03-05 | date
bn | একুশে ফেব্রুয়ারি | DATE | --02-21 | date
bn | পহেলা মে | DATE | --05-01 | date
bn | ২৯ ফেব্রুয়ারি | DATE | --02-29 | date
bn | ৭১ সালের ৭ মার্চ | DATE | --03-07 | date
bn | ২০১০ সালের জুন মাসে | DATE | 2010-06 | month
bn | উনিশশো একাত্তর সালে | DATE | 1971 | year
bn | ২০২৩-২৪ অর্থবছরে | DATE | - | year
bn | ১০-১৫ মার্চ | DATE | - | date
bn | ১৪৩১ বঙ্গাব্দে | DATE | - | year
bn | ২৫ বৈশাখ | DATE | - | date
bn | ০৫/০৩/২৪ | DATE | - | date
bn | নব্বইয়ের দশকে | DATE | - | period
bn | ৩১ এপ্রিল | DATE | - | date
bn | ২৯ ফেব্রুয়ারি ১৯০০ | DATE | - | date
bn | ৩২/১৩/২০২৪ | DATE | - | date
bn | ৯ঃ১৫ | TIME | 09:15 | time
bn | রাত পৌনে ৯টায় | TIME | 20:45 | time
bn | রাত ১২টায় | TIME | 00:00 | time
bn | দুপুর দেড়টার | TIME | 13:30 | time
bn | বিকেলে ৪টা ৩০ মিনিটে | TIME | 16:30 | time
bn | ভোর ৫টা ২ মিনিট ৯ সেকেন্ডে | TIME | 05:02:09 | time
bn | 12:30 a.m. | TIME | 00:30 | time
bn | সাড়ে ৪টায় | TIME | - | time
bn | রাত ২৫টায় | TIME | - | time
bn | সকাল ১০টা ৭৫ মিনিটে | TIME | - | time
as | ১৯৪৭ চনৰ ১৫ আগষ্টত | DATE | 1947-08-15 | date
as | ১ মে’ত | DATE | --05-01 | date
as | নিশা চাৰে দহ বজাত | TIME | 22:30 | time
as | বিয়লি ২-৩০ বজাত | TIME | 14:30 | time
as | পুৱা প্ৰায় ৫ মান বজাত | TIME | 05:00 | time
si | 2020 වසරේ මාර්තු මස 5 වැනිදා | DATE | 2020-03-05 | date
si | 2024.03.05 | DATE | 2024-03-05 | date
si | 15 වනදා | DATE | ---15 | date
si | වසර 2030 | DATE | 2030 | year
si | පෙ.ව. 9.30ට | TIME | 09:30 | time
si | සවස පහමාරට | TIME | 17:30 | time
hi | 26 जनवरी, 1950 | DATE | 1950-01-26 | date
hi | सन् 1857 | DATE | 1857 | year
hi | रात के 11 बजकर 5 मिनट | TIME | 23:05 | time
hi | रात में 10:15 बजे | TIME | 22:15 | time
hi | 5:40 अपराह्न | TIME | 17:40 | time
hi | 3:05 पीएम | TIME | 15:05 | time
hi | शाम 7: 20 बजे | TIME | 19:20 | time
hi | शाम 6 बजने में 10 मिनट | TIME | 17:50 | time
hi | दिन में 2 बजे | TIME | 14:00 | time
hi | 17 दिसं. 2019 | DATE | 2019-12-17 | date
hi | 3 फर, 2020 | DATE | 2020-02-03 | date
hi | 21/जुलाई/2018 | DATE | 2018-07-21 | date
hi | मई की 18 तारीख | DATE | --05-18 | date
hi | 03/2019 | DATE | 2019-03 | month
hi | सन उन्नीस पैंसठ | DATE | 1965 | year
hi | सन् 326 ईसा पूर्व | DATE | - | year
hi | 1980 के दशक | DATE | - | period
bn | খ্রিস্টপূর্ব ৩২৬ সালে | DATE | - | year
bn | দুই হাজার এক সালে | DATE | 2001 | year
bn | ২ হাজার ১৮ সালে | DATE | 2018 | year
bn | ২৩ নভে. ২০১৯ | DATE | 2019-11-23 | date
bn | ৬/৯/৭৫ | DATE | - | date
bn | ৫:২০ সন্ধ্যায় | TIME | 17:20 | time
as | ২ ডিচে. ২০২০ | DATE | 2020-12-02 | date
si | 2019 නොවැ. 16 | DATE | 2019-11-16 | date
si | 01/26 දින | DATE | - | date
"""

LOOK_ALIKES = """
bn | কাজটা সহজ নয়।
bn | এক লোক একটি বই নিয়ে এক দিন এল।
bn | আড়াইহাজার থেকে কুড়িগ্রাম হয়ে চৌদ্দগ্রামে
bn | ফোন ০১৭১১-২৩৪৫৬৭ বা +880 1711 234567
bn | ১৯৯০ নম্বরে ফোন করুন, ১৪৪ ধারা চলছে
bn | https://example.org/2024/03/05?off=10% a2020@example.org
bn | কোভিড-১৯ রোগী শোবার ঘরে
bn | দল জিতল ৩-১ গোলে
bn | 4G 192.168.1.1 সংস্করণ 1.2.10
bn | আগস্ট বিপ্লব ও জুলাই ঘোষণাপত্র
bn | হিসাব ৪৪১০ ৮৮২৩ ২০১৯
hi | कार्ड 2019 4410 8823 खो गया
hi | खाता 4410 8823 1998
si | ඔහු විසින් ජූලි කලබල
as | নিশা এটা ঘটনাত এজন মানুহে দুৱাৰ খুলিলে
as | ৯৮৬৪০১২৩৪৫ নম্বৰত
si | නව රජය සිය එක්දින තරගය බැලීය
si | අංක 1919 හෝ 011-2345678 අමතන්න
hi | एक-दूसरे को दे दो, अरब देशों में
"""


@pytest.mark.parametrize(("lang", "text", "label", "value", "unit", "subtype"), parse_table(AMOUNTS))
def test_amount_has_expected_value_and_unit(lang, text, label, value, unit, subtype):
    [(span, amount)] = extract_amounts(lang, text)
    actual_fields = ["-" if field is None else str(field) for field in (amount.value, amount.unit, amount.subtype)]
    assert [span, amount.label, *actual_fields] == [text, label, value, unit, subtype]


@pytest.mark.parametrize(("lang", "text", "label", "value", "subtype"), parse_table(DATES_AND_TIMES))
def test_date_or_time_has_expected_iso_value(lang, text, label, value, subtype):
    [(span, amount)] = extract_amounts(lang, text)
    assert (span, amount.label, amount.value or "-", amount.subtype, amount.unit) == (text, label, value, subtype, None)


@pytest.mark.parametrize(("lang", "text"), parse_table(LOOK_ALIKES))
def test_look_alike_is_not_extracted(lang, text):
    assert extract_amounts(lang, text) == []


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("bn", "দাম ১০ লাখ নয়, পাঁচ লাখ", {"১০ লাখ": 1_000_000, "পাঁচ লাখ": 500_000}),
        ("bn", "ভোট আগস্টে নয় জুলাইয়ে", {"আগস্টে": "--08", "জুলাইয়ে": "--07"}),
        ("bn", "৫ মার্চ ২০০০ টাকা", {"৫ মার্চ": "--03-05", "২০০০ টাকা": 2000}),
        ("bn", "৫ লাখ ১০ মে", {"৫ লাখ": 500_000, "১০ মে": "--05-10"}),
        ("bn", "সকালে ৫টা আম", {"৫টা": 5}),
        ("bn", "আহত ৭, মারা গেল ২ শিশু", {"৭": 7, "২": 2}),
        ("bn", "২০২৪-এ হবে", {"২০২৪": "2024"}),
        ("bn", "হার ১০% -২০%, আগে ছিল -৩%", {"১০% -২০%": None, "-৩%": -3}),
        ("bn", "সে পেল ৫০০। টাকা নেই", {}),
        ("hi", "काम 12 दिन में या 20 दिन के अंदर", {"12 दिन": 12, "20 दिन": 20}),
        ("hi", "सन दो हज़ार दो से", {"सन दो हज़ार दो": "2002"}),
        ("hi", "मेले में 1985 लोग आए", {"1985": 1985}),
        ("hi", "10 में से 4 लोग", {"4": 4}),
        ("bn", "জামার দাম ১৯৯৯", {"১৯৯৯": 1999}),
        ("bn", "গত আগস্ট খুলনায়", {"আগস্ট": "--08"}),
        ("bn", "দলের ৭ পয়েন্ট ৪ ম্যাচে", {"৭ পয়েন্ট": 7, "৪": 4}),
        ("si", "අද (12) බස් 25 ක් ආවා", {"12": "---12", "25": 25}),
    ],
)
def test_adjacent_amounts_are_not_joined(lang, text, expected):
    assert {span: amount.value for span, amount in extract_amounts(lang, text)} == expected


@pytest.mark.parametrize(
    ("lang", "text", "name"),
    [
        ("bn", "৫০ টাকা\u09df", "৫০ টাকা"),
        ("bn", "৫০ টাকায\u09bc", "৫০ টাকা"),
        ("as", "২০২০ চনৰ", "২০২০ চন"),
        ("as", "২০২০ চনর", "২০২০ চন"),
        ("si", "රුපියල් 500කට", "රුපියල් 500"),
    ],
)
def test_name_has_no_case_suffix(lang, text, name):
    assert [amount.name for _, amount in extract_amounts(lang, text)] == [name]
