"""The web page in Chromium, at desktop and phone size."""

import csv
import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

import namkosh
from namkosh import Entity
from tests.browser import VIEWPORTS, get_web_fonts, has_horizontal_overflow, launch_chromium

SENTENCE = "😀👨‍👩‍👧 সুমন 𝒳 খুলনায় দেড় লাখ টাকা পাঠালেন।"
HINDI_SENTENCE = "वह कल जयपुर में था और अब घर पर है।"
MARKUP = '<img src=x onerror="document.title=1"> &amp; </p><script>alert(1)</script>'
EXPECTED_CONSOLE_ERRORS = ("status of 413", "status of 500", "ERR_FAILED")


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as browser:
        yield browser


@pytest.fixture(params=VIEWPORTS)
def open_page(browser, request):
    """Return a function that opens a server's page. Afterwards, check for script errors and requests to other hosts."""
    context = browser.new_context(**VIEWPORTS[request.param])
    errors = []

    def record_console_message(message):
        if not any(expected in message.text for expected in EXPECTED_CONSOLE_ERRORS):
            errors.append(message.text)

    def open_page(client):
        page = context.new_page()
        base_url = str(client.base_url)
        page.on("request", lambda request: request.url.startswith(base_url) or errors.append(request.url))
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("console", record_console_message)
        assert "default-src 'none'" in page.goto(base_url).headers["content-security-policy"]
        expect(page.get_by_role("button", name="Find entities")).to_be_enabled()
        return page

    yield open_page
    context.close()
    assert not errors


def submit_text(page, text):
    page.locator("#text").fill(text)
    page.get_by_role("button", name="Find entities").click()


def tag_text(page, text):
    submit_text(page, text)
    expect(page.get_by_role("status")).to_contain_text("found by")


def download_file(page, button_name):
    with page.expect_download() as download_info:
        page.get_by_role("button", name=button_name).click()
    return download_info.value.path().read_bytes()


def drop_file(page, name, content):
    script = """([name, bytes]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
        return dataTransfer;
    }"""
    page.dispatch_event("body", "drop", {"dataTransfer": page.evaluate_handle(script, [name, list(content)])})


def select_file(page, name, text):
    page.get_by_label("Text file").set_input_files({"name": name, "mimeType": "text/plain", "buffer": text.encode()})


def mark_each_word(model, text, label="PER", **fields):
    """Make the stub `model` return every word of `text` as an entity."""
    entities = []
    start = 0
    for word in text.split(" "):
        entities.append(Entity(start, start + len(word), word, label, 0.5, word, **fields))
        start += len(word) + 1
    model.entities_by_text[text] = entities


def test_highlights_align_with_entities_after_emoji(open_page, client, models):
    page = open_page(client)
    entities = models["auto"].tag(SENTENCE)
    tag_text(page, f"{SENTENCE}\n\nAvgiv hve")
    assert page.locator("mark").all_text_contents() == ["সুমন", "খুলনায়", "দেড় লাখ টাকা"]
    assert page.locator("#marked p").all_text_contents() == [SENTENCE, "", "Avgiv hve"]
    expect(page.locator("#notes")).to_contain_text("1 line is in none of the languages")
    money_cells = page.locator("tbody tr").nth(2).locator("td").all_text_contents()
    assert money_cells[1:] == ["money", "150,000 taka", "", f"{entities[2].score:.0%}"]
    assert page.locator("tbody a").get_attribute("href") == f"https://www.wikidata.org/wiki/{entities[1].link}"
    assert page.locator("tbody a").text_content().startswith(models["auto"].kb[entities[1].link].name)
    first, *others = map(json.loads, download_file(page, "JSONL").splitlines())
    assert (first["text"], first["entities"], len(others)) == (SENTENCE, [entity._asdict() for entity in entities], 2)


def test_keyboard_reaches_every_control(open_page, client, models):
    page = open_page(client)
    page.keyboard.insert_text(SENTENCE)
    page.keyboard.press("Control+Enter")
    expect(page.locator("mark")).to_have_count(3)
    tab_stops = {}  # The date field has a stop for each of its parts.
    for _ in range(20):
        if "সুমন" in tab_stops:
            break
        page.keyboard.press("Tab")
        tab_stops[page.evaluate("document.activeElement.id || document.activeElement.textContent")] = None
    controls = ["submit", "open", "model", "date", "all-labels", "csv", "jsonl", "What the labels mean", "to-table"]
    assert list(tab_stops) == [*controls, "সুমন"]
    expect(page.locator("#details h2")).to_have_text("সুমন")
    page.keyboard.press("ArrowRight")
    record = models["auto"].kb[models["auto"].tag(SENTENCE)[1].link]
    expect(page.locator("#details")).to_contain_text(f"Entry{record.name}")
    page.keyboard.press("End")
    expect(page.locator("#details")).to_contain_text("Value150,000 taka")


def test_nested_and_crossing_spans(open_page, start_server, stub_model):
    text = "aa bb cc dd"
    spans = (0, 8, "A"), (0, 2, "B"), (6, 11, "C")
    stub_model.entities_by_text[text] = [
        Entity(start, end, text[start:end], label, 0.5, "") for start, end, label in spans
    ]
    page = open_page(start_server(stub_model))
    tag_text(page, text)
    marks = page.locator("mark").evaluate_all(
        "marks => marks.map(mark => [mark.textContent, mark.dataset.label ?? ''])"
    )
    assert marks == [["aa bb cc", "A"], ["aa", "B"], ["cc", ""], [" dd", "C"]]
    page.locator("mark mark").first.click()
    expect(page.locator("#details h2")).to_have_text("aa")


def test_markup_and_formulas_remain_text(open_page, start_server, stub_model):
    text = f'=HYPERLINK("x",1) {MARKUP}'
    link = "javascript:alert(1)"
    stub_model.entities_by_text[text] = [Entity(0, len(text), text, MARKUP, 0.5, "@a", MARKUP, -5, None, link)]
    stub_model.kb = {link: namkosh.Record(link, (MARKUP,), description=MARKUP)}
    page = open_page(start_server(stub_model))
    tag_text(page, text)
    page.locator("mark").dispatch_event("click")
    expect(page.locator("#details")).to_contain_text(f"Entry{MARKUP}")
    assert page.locator("mark").text_content() == text
    assert (page.title(), page.locator("main img, main script, main a").count()) == ("Namkosh", 0)
    [row] = csv.DictReader(download_file(page, "CSV").decode("utf-8-sig").splitlines())
    assert [row[key] for key in ("source", "text", "name", "value", "unit")] == [
        "<stdin>:1",
        f"'{text}",
        "'@a",
        "-5",
        "",
    ]


def test_files_as_windows_saves_them_are_read(open_page, client):
    page = open_page(client)
    for encoding in ("utf-8", "utf-16-le", "utf-16-be"):
        drop_file(page, f"{encoding}.txt", f"\ufeff{SENTENCE}\r\n{SENTENCE}\r\n".encode(encoding))
        expect(page.get_by_role("status")).to_contain_text(f"6 entities in 2 lines of {encoding}.txt")
        assert page.locator("#marked p").all_text_contents() == [SENTENCE, SENTENCE]


def test_unreadable_or_empty_file_names_the_cause_and_keeps_the_text(open_page, start_server, stub_model):
    page = open_page(start_server(stub_model))
    page.locator("#text").fill("আমার খসড়া")
    for name, content, cause in [
        ("no-bom.txt", "café ok".encode("utf-16-le"), "is not UTF-8"),
        ("ansi.txt", "café ok".encode("cp1252"), "is not UTF-8"),
        ("scan.pdf", b"%PDF-1.7\n", "is a PDF file"),
        ("empty.txt", b"", "has no text"),
        ("blank.txt", b"\xef\xbb\xbf \r\n", "has no text"),
    ]:
        drop_file(page, name, content)
        expect(page.get_by_role("alert")).to_contain_text(f"{name} {cause}")
        expect(page.locator("#text")).to_have_value("আমার খসড়া")
    expect(page.locator("#results")).to_be_hidden()


def test_downloads_equal_the_commands_files_across_requests(open_page, start_server, models, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [f"{number} টাকা পেল সুমন ৭ জুন।" for number in range(1, 121)] + ["", HINDI_SENTENCE, "plain English"]
    path = Path("খবর ১.txt")
    path.write_text("\n".join(lines), encoding="utf-8")
    namkosh.tag_files(path, "expected.jsonl", model=models["auto"])
    namkosh.tag_files(path, "expected.csv", model=models["auto"], per="entity")
    page = open_page(start_server(models["auto"], max_texts=50, max_bytes=10_000))
    page.get_by_label("Text file").set_input_files(path.resolve())
    expect(page.get_by_role("status")).to_contain_text("in 123 lines")
    assert download_file(page, "JSONL") == Path("expected.jsonl").read_bytes()
    assert download_file(page, "CSV") == Path("expected.csv").read_bytes()
    submit_text(page, "ক" * 5000)
    expect(page.get_by_role("alert")).to_contain_text("over the limit of 10,000 bytes")


def test_hard_wrapping_is_joined_in_pasted_text_and_reported_for_files(open_page, client):
    page = open_page(client)
    text = "আজকের খবর\n\nগরুটির দাম দেড়\nলাখ টাকা।\nভাড়া ৫০ টাকা।"
    select_file(page, "wrapped.txt", text)
    expect(page.locator("#notes")).to_contain_text("wrapped.txt has 1 line break")
    expect(page.locator("#marked p")).to_have_count(5)
    tag_text(page, text + "\n")
    expect(page.get_by_role("status")).to_contain_text("2 entities in 5 lines")
    expect(page.locator("#notes")).to_contain_text("Joined the lines at 1 line break")
    rows = csv.DictReader(download_file(page, "CSV").decode("utf-8-sig").splitlines())
    assert [(row["source"], row["value"]) for row in rows] == [("<stdin>:3", "150000"), ("<stdin>:5", "50")]


def test_edited_text_marks_results_stale_and_disables_downloads(open_page, start_server, stub_model):
    mark_each_word(stub_model, "রাজু")
    page = open_page(start_server(stub_model))
    tag_text(page, "রাজু")
    expect(page.get_by_role("status")).to_contain_text("stub@1")
    page.locator("#text").fill("মিতা")
    expect(page.locator("#stale")).to_contain_text("the text has changed")
    for name in ("CSV", "JSONL"):
        expect(page.get_by_role("button", name=name)).to_be_disabled()
    page.locator("#text").fill("রাজু")
    expect(page.locator("#stale")).to_be_empty()
    expect(page.get_by_role("button", name="CSV")).to_be_enabled()


def test_new_run_clears_results_and_reports_a_stall(open_page, start_server, stub_model):
    mark_each_word(stub_model, "রাজু")
    page = open_page(start_server(stub_model))
    page.clock.install()
    tag_text(page, "রাজু")
    with page.expect_request("**/v1/tag"):
        submit_text(page, "wait")
    expect(page.locator("#results")).to_be_hidden()
    page.clock.fast_forward(6000)
    expect(page.get_by_role("alert")).to_contain_text("not answering")
    stub_model.unblock_event.set()
    expect(page.get_by_role("status")).to_contain_text("0 entities in 1 line")
    expect(page.get_by_role("alert")).to_be_empty()


def test_editing_during_a_run_or_pressing_stop_cancels_it(open_page, start_server, stub_model):
    page = open_page(start_server(stub_model))
    submit_text(page, "wait")
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("status")).to_have_text("Stopped.")
    submit_text(page, "wait")
    page.locator("#text").fill("মিতা")
    stub_model.unblock_event.set()
    expect(page.get_by_role("status")).to_contain_text("the text changed")
    expect(page.locator("#results")).to_be_hidden()


def test_failed_run_shows_no_earlier_results(open_page, start_server, stub_model):
    page = open_page(start_server(stub_model))
    tag_text(page, "রাজু")
    page.route("**/v1/tag", lambda route: route.abort())
    submit_text(page, "মিতা")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(page.locator("#results")).to_be_hidden()


def test_text_survives_reload_samples_and_files(open_page, start_server, stub_model):
    page = open_page(start_server(stub_model))
    text_area = page.locator("#text")
    text_area.fill("প্রথম খসড়া")
    page.reload()
    expect(text_area).to_have_value("প্রথম খসড়া")
    page.locator("#samples [lang=bn]").click()
    text_area.fill("দ্বিতীয় খসড়া")
    drop_file(page, "news.txt", "ফাইলের লেখা".encode())
    expect(text_area).to_have_value("ফাইলের লেখা")
    page.reload()
    restore_button = page.get_by_role("button", name="Restore my text")
    for expected in ("দ্বিতীয় খসড়া", "প্রথম খসড়া", "দ্বিতীয় খসড়া"):
        restore_button.click()
        expect(text_area).to_have_value(expected)


def test_model_menu_follows_the_server(open_page, start_server, stub_model):
    client = start_server(stub_model)
    page = open_page(client)
    tag_text(page, "রাজু")
    catalogue = client.get("/v1/models").json()
    catalogue["models"][0] |= {"name": "other", "version": "other@2", "lang": "hi", "language_name": "Hindi"}
    page.route("**/v1/models", lambda route: route.fulfill(json=catalogue))
    page.evaluate("window.dispatchEvent(new Event('focus'))")
    expect(page.locator("#model option")).to_have_text(["Hindi (other)", "custom (no longer available)"])
    expect(page.locator("#stale")).to_contain_text("the model has changed")
    expect(page.get_by_role("button", name="CSV")).to_be_disabled()
    page.get_by_role("button", name="Find entities").click()
    expect(page.get_by_role("alert")).to_contain_text("no longer has the model custom")


def test_model_for_another_language_gets_a_note(open_page, client, models):
    page = open_page(client)
    expect(page.locator("#model option")).to_have_text(["Detect the language (auto)", "Bengali (bn)"])
    tag_text(page, f"{HINDI_SENTENCE}\n১২৩")
    expect(page.locator("#notes")).to_be_empty()
    page.locator("#model").select_option("bn")
    expect(page.get_by_role("status")).to_contain_text(models["bn"].name)
    expect(page.locator("#notes")).to_contain_text("1 line seems to be in Hindi, but this model is for Bengali")


def test_labels_values_and_links_are_shown_in_words(open_page, start_server, stub_model):
    text = "ক খ গ ঘ ঙ চ ছ জ"
    entity_fields = [
        {"label": "DATE", "value": "--09"},
        {"label": "DATE", "value": "--02-21"},
        {"label": "CUR", "low": 7000, "high": 9000, "unit": "rupee"},
        {"label": "LOC", "link": "geonames:42"},
        *({"label": label} for label in ("GROUP", "EVENT", "WORK", "PRODUCT")),
    ]
    stub_model.entities_by_text[text] = [
        Entity(2 * index, 2 * index + 1, text[2 * index], score=0.5, name=text[2 * index], **fields)
        for index, fields in enumerate(entity_fields)
    ]
    page = open_page(start_server(stub_model))
    tag_text(page, text)
    assert page.locator("td:nth-child(3)").all_text_contents()[:3] == [
        "September",
        "21 February",
        "7,000 to 9,000 rupees",
    ]
    assert page.locator("tbody a").text_content() == "GeoNames 42"
    assert page.locator("#legend li").all_text_contents()[:3] == ["date 2", "money 1", "place 1"]
    colors = page.locator("mark").evaluate_all("marks => marks.map(mark => getComputedStyle(mark).backgroundColor)")
    assert len(set(colors)) == 7
    page.get_by_text("What the labels mean").click()
    expect(page.get_by_text("An amount of money. In downloads: CUR")).to_be_visible()
    expect(page.get_by_text("religion or language. In downloads: GROUP")).to_be_visible()


def test_details_card_is_on_screen_and_covers_no_text(open_page, start_server, stub_model):
    text = " ".join(f"নাম{number}" for number in range(120))
    mark_each_word(stub_model, text, "LOC", link="Q1")
    page = open_page(start_server(stub_model))
    tag_text(page, text)
    count_covered_marks = """card => {
        const box = card.getBoundingClientRect();
        const rectangles = [...document.querySelectorAll("mark")].flatMap((mark) => [...mark.getClientRects()]);
        return rectangles.filter(({ left, right, top, bottom }) =>
            left < box.right && box.left < right && top < box.bottom && box.top < bottom).length;
    }"""
    for index in (0, 60, 119, 3):
        mark = page.locator("mark").nth(index)
        mark.click()
        expect(page.locator("#details h2")).to_have_text(f"নাম{index}")
        expect(page.locator("#details")).to_be_in_viewport(ratio=0.99)
        expect(mark).to_be_in_viewport()
        assert page.locator("#details").evaluate(count_covered_marks) == 0
        assert not has_horizontal_overflow(page)


def test_five_thousand_lines_are_all_reachable(open_page, start_server, stub_model):
    mark_each_word(stub_model, "রাজু")
    mark_each_word(stub_model, "শেষ")
    page = open_page(start_server(stub_model))
    select_file(page, "long.txt", "রাজু\n" * 4999 + "শেষ")
    expect(page.locator("#marked p")).to_have_count(5000)
    for selector in ("#marked mark", "tbody tr"):
        page.locator(selector).last.scroll_into_view_if_needed()
        expect(page.locator(selector).last).to_contain_text("শেষ")
    page.locator("#to-table").click()
    expect(page.locator("tbody tr").first).to_be_in_viewport()


def test_longer_results_are_paginated_without_losing_text(open_page, start_server, stub_model):
    long_line = " ".join(["𝒳ক"] * 450)
    mark_each_word(stub_model, long_line)
    page = open_page(start_server(stub_model))
    select_file(page, "long.txt", "\n" * 41_000 + long_line)
    expect(page.locator("#page option")).to_have_count(2)
    page.locator("#page").select_option(index=1)
    expect(page.locator("mark")).to_have_count(450)
    assert page.locator("#marked").text_content() == long_line


def test_each_script_uses_its_font_without_horizontal_overflow(open_page, client):
    page = open_page(client)
    for lang, script in {"bn": "Bengali", "as": "Bengali", "si": "Sinhala", "hi": "Devanagari"}.items():
        page.locator(f"#samples [lang={lang}]").click()
        page.locator(f"#marked p[lang={lang}] mark").first.scroll_into_view_if_needed()
        assert f"Noto Sans {script}" in get_web_fonts(page, "mark")
        assert not has_horizontal_overflow(page)


def test_date_field_resolves_relative_dates(open_page, start_server):
    page = open_page(start_server(namkosh.load("bn")))
    page.get_by_label("Written on").fill("2024-03-01")
    tag_text(page, "গতকাল বৃষ্টি হয়েছে।")
    expect(page.locator("#entity-table")).to_contain_text("29 February 2024")
    page.get_by_label("Written on").fill("2024-03-02")
    expect(page.locator("#stale")).to_contain_text("the date has changed")


def test_checkbox_adds_labels_left_out_by_default(open_page, start_server):
    page = open_page(start_server(namkosh.load("bn", labels=["PER"])))
    tag_text(page, "দাম ৫০০ টাকা।")
    expect(page.get_by_role("status")).to_contain_text("0 entities")
    page.get_by_label("Also find").check()
    expect(page.locator("#entity-table")).to_contain_text("500 taka")
