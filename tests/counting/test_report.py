import pytest

pytest.importorskip("playwright")

from playwright.sync_api import expect

from tests.browser import VIEWPORTS, has_horizontal_overflow, launch_chromium

MARKUP = "<img src=x onerror=alert(1)>"
RECORDS = [
    {"date": "2024-01-05", "desk": MARKUP, "text": "প্রথম বাক্য। [LOC ঢাকা~~city] বড় শহর। শেষ বাক্য।"},
    {"date": "2024-06-07", "desk": "city", "text": f"[LOC ঢাকা~~city] [ORG {MARKUP}] [PER সুমিত] </style>\ud800"},
    {"date": "2024-06-20", "desk": "city", "text": "[LOC ঢাকা~~city] [LOC যুক্তরাষ্ট্র~~us] [LOC মিরপুর~~mirpur-1]"},
    {"date": "", "desk": "city", "text": f"{'শব্দ ' * 100}[PER সুমিত রায়]{' শব্দ' * 100}"},
]


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as browser:
        yield browser


@pytest.mark.parametrize("viewport", VIEWPORTS)
def test_report_in_a_browser(browser, count_texts, tmp_path, viewport):
    path = tmp_path / "report.html"
    count_texts(RECORDS, report=path, by="desk", pairs=True)
    page = browser.new_page(**VIEWPORTS[viewport])
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.goto(path.as_uri())
    assert [url for url in urls if not url.startswith("data:")] == [path.as_uri()]
    assert page.locator("img, script").count() == 0
    expect(page.locator(".latin", has_text=MARKUP)).to_be_visible()

    row = page.locator(".referent", has=page.locator(".latin", has_text="Dhaka"))
    sentence = row.locator("blockquote bdi").first
    expect(sentence).to_be_hidden()
    row.locator("summary").click()
    expect(sentence).to_have_text("[LOC ঢাকা~~city] বড় শহর।", use_inner_text=True)
    expect(row.locator("cite").first).to_have_text("2024-01-05 · texts:1")
    long_sentence = page.locator("blockquote bdi", has_text="সুমিত রায়").text_content()
    assert long_sentence.startswith("… শব্দ ")
    assert long_sentence.endswith(" শব্দ …")

    people = page.locator("section", has=page.get_by_role("heading", name="People"))
    assert people.locator(".native").all_text_contents() == ["সুমিত রায়"]
    assert page.locator(".timeline [aria-label=Dhaka] title").all_text_contents() == ["2024-01: 1", "2024-06: 2"]
    overview = page.locator(".map").first
    dhaka, united_states = (overview.locator("circle").nth(index) for index in (0, 1))
    assert float(dhaka.get_attribute("cx")) > float(united_states.get_attribute("cx"))
    assert float(dhaka.get_attribute("cy")) > float(united_states.get_attribute("cy"))
    is_on_land = "circle => circle.ownerSVGElement.querySelector('path').isPointInFill(new DOMPoint({}, {}))"
    assert dhaka.evaluate(is_on_land.format("circle.cx.baseVal.value", "circle.cy.baseVal.value"))
    assert not dhaka.evaluate(is_on_land.format("circle.cx.baseVal.value", "circle.cy.baseVal.value + 30"))
    assert not has_horizontal_overflow(page)
    page.close()


def test_timeline_without_dates_shows_the_mentioned_years(count_texts, tmp_path):
    path = tmp_path / "report.html"
    count_texts(
        ["[ORG মেঘনা কলেজ] [DATE 1971-03-26] [DATE 1971] [DATE 2024-05] [DATE --05-08] [DATE 1200]"], report=path
    )
    page = path.read_text(encoding="utf-8")
    assert "<title>1971: 2</title>" in page
    assert "<title>2024: 1</title>" in page
    assert "apart from 1 mention of other years" in page
