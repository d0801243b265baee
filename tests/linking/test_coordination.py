"""The members of a list of places are at one level."""

import pytest

PLACES = """id,name,aliases,type,prior
a-town,শালবন,शालवन|සාලවන,town,9
a-district,শালবন,शालवन|සාලවන,district,1
b-town,নীলগিরি,नीलगिरि|නීලගිරි,town,9
b-district,নীলগিরি,नीलगिरि|නීලගිරි,district,1
c-district,মরুভূম,मरुभूम,district,1
d-town,সোনাপুর,,town,1
"""


@pytest.mark.parametrize(
    ("lang", "markup", "expected_ids"),
    [
        ("bn", "[শালবন] ও [নীলগিরি] জেলায়", "a-district b-district"),
        ("as", "[শালবন], [সোনাপুৰ] আৰু [নীলগিৰি জিলাত]", "a-district d-town b-district"),
        ("si", "[සාලවන] හා [නීලගිරි] දිස්ත්‍රික්කවල", "a-district b-district"),
        ("hi", "[शालवन] (12), [मरुभूम] (सात), [नीलगिरि] (3)", "a-district c-district b-district"),
        ("bn", "[শালবন], [সোনাপুর] ও [নীলগিরি]", "a-town d-town b-town"),
        ("bn", "[শালবন] ও [মরুভূম]", "a-town c-district"),
        ("bn", "[শালবন] শহর ও [নীলগিরি] জেলা", "a-town b-district"),
        ("bn", "[শালবনে], [নীলগিরি] জেলায়", "a-town b-district"),
        ("bn", "[শালবন] থেকে [নীলগিরি] জেলায়", "a-town b-district"),
    ],
)
def test_list_members_share_level(build_from_files, link_markup, lang, markup, expected_ids):
    assert link_markup(build_from_files(a_csv=PLACES), markup, lang) == expected_ids.split()
