"""The HTML report, as text and in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from namkosh.core.annotation import Example, Span
from namkosh.errors import NamkoshError
from namkosh.evaluation import score
from namkosh.evaluation.report import write_report
from tests.browser import VIEWPORTS, get_web_fonts, has_horizontal_overflow, launch_chromium


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as browser:
        yield browser


@pytest.fixture(params=VIEWPORTS)
def page(browser, request):
    with browser.new_context(**VIEWPORTS[request.param]) as context:
        yield context.new_page()


def test_report_is_self_contained_and_has_every_section(run_command, tmp_path):
    options = "--predictions wrong.conll --against-predictions gold.conll --train short.conll"
    run_command(f"eval gold.conll {options} --report report.html")
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in html
    assert not re.search(r"<script|src=|href=|url\((?!data:)", html)
    text = " ".join(re.sub("<[^>]+>", " ", html).split())
    for expected in ("ORG 1 0 0 0", "PER 0 0 0 1", "seen 50.00 50.00 50.00 2 2", "unseen 0.00 0.00 0.00 1 0"):
        assert expected in text
    for expected in ("Wrong label: 1", "Missed: 1", "gold.conll:4", "Leak: 1", "within noise"):
        assert expected in text


def test_report_never_overwrites_an_input(run_command, tmp_path):
    content = (tmp_path / "illegal.conll").read_bytes()
    with pytest.raises(NamkoshError, match="input"):
        run_command("eval gold.conll --predictions illegal.conll --report illegal.conll")
    assert (tmp_path / "illegal.conll").read_bytes() == content


def test_report_states_options_and_warnings(run_command, tmp_path, page, caplog):
    run_command("eval illegal.conll --predictions wrong.conll --map LOC=PLACE --scheme IOB2 --report report.html")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("dl")).to_contain_text("--map LOC=PLACE")
    expect(page.locator("dl")).to_contain_text("ORG (organisation)")
    warnings = [record.getMessage() for record in caplog.records if record.levelname == "WARNING"]
    assert any("never predicted" in warning for warning in warnings)
    assert any("illegal.conll:1" in warning for warning in warnings)
    assert page.locator(".warning").all_text_contents() == warnings
    assert not has_horizontal_overflow(page)


def test_report_lists_every_error_and_styles_other_errors_distinctly(tmp_path, page):
    correct, missed, also_missed = Span(0, 1, "PER"), Span(2, 3, "LOC"), Span(4, 5, "ORG")
    gold = [Example("ক খ গ", (correct, missed, also_missed), ((0, 1), (2, 3), (4, 5)))] * 160
    write_report(score(gold, [(correct,)] * len(gold)), tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator("li").count() == 320
    get_colors = "marks => marks.map(mark => getComputedStyle(mark).backgroundColor)"
    legend_marks = page.locator(".legend mark")
    meanings_by_color = dict(zip(legend_marks.evaluate_all(get_colors), legend_marks.all_text_contents(), strict=True))
    colors = page.locator("li").last.locator("mark").evaluate_all(get_colors)
    assert [meanings_by_color[color] for color in colors] == ["correct", "another error", "this error", "correct"]
    assert not has_horizontal_overflow(page)


@pytest.mark.parametrize(("word", "script"), [("ঢাকা", "Bengali"), ("ගාල්ල", "Sinhala"), ("पटना", "Devanagari")])
def test_report_embeds_only_the_font_that_it_needs(tmp_path, page, word, script):
    gold = [Example(f"{word}।", (Span(0, len(word), "LOC"),), ((0, len(word)),))]
    write_report(score(gold, [()]), tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    assert get_web_fonts(page, "li mark") == [f"Noto Sans {script}"]
    assert page.content().count("@font-face") == 1
