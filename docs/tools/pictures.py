"""Generate docs/report.png, from fictional articles, and docs/page.png. Usage: python -m docs.tools.pictures"""

import random
import tempfile
from collections.abc import Iterator
from csv import writer
from pathlib import Path

from playwright.sync_api import Browser

import namkosh
from benchmarks.serving import run_server
from tests.browser import launch_chromium

DOCS_DIRECTORY = Path(__file__).parents[1]
NAMES = {
    "person": "নাসরিন সুলতানা, কামরুল হাসান, অমিতাভ চক্রবর্তী, ফারহানা ইসলাম, রফিকুল আলম, সুমিতা সরকার, জাহিদ হোসেন, মাহবুব আলী",
    "town": "ঢাকা, চট্টগ্রাম, সিলেট, খুলনা, রাজশাহী, কলকাতা, বরিশাল, রংপুর, কক্সবাজার, কুমিল্লা, যশোর, ময়মনসিংহ, বগুড়া",
    "country": "ভারত, জাপান, চীন, কানাডা, জার্মানি, অস্ট্রেলিয়া, সৌদি আরব, ব্রাজিল, কেনিয়া, মালয়েশিয়া",
    "organization": "বাংলাদেশ ব্যাংক, ঢাকা বিশ্ববিদ্যালয়, জাতিসংঘ, বিশ্বব্যাংক, ইউনিসেফ, ব্র্যাক, গ্রামীণফোন, শিক্ষা মন্ত্রণালয়",
}
SENTENCES = (
    "গবেষক {person} আজ {town} পৌঁছেছেন।",
    "{organization} নতুন প্রতিবেদন প্রকাশ করেছে।",
    "{country} থেকে একটি প্রতিনিধি দল {town} আসবে।",
    "সভায় {person} বলেন, কাজ শুরু হয়েছে।",
    "ট্রেনে {town} যেতে এখন কম সময় লাগে।",
)


def iter_articles(article_count: int) -> Iterator[tuple[str, str]]:
    """Yield the date and text of each article. Each name is most frequent in a month of its own."""
    generator = random.Random(0)
    for _ in range(article_count):
        month = generator.choices(range(24), range(20, 44))[0]
        choices = {}
        for slot, names in NAMES.items():
            ranks = range(1, names.count(",") + 2)
            weights = [(1 + 6 / (1 + abs(month - (7 * rank + len(slot) * 2) % 24))) / rank for rank in ranks]
            [choices[slot]] = generator.choices(names.split(", "), weights)
        text = " ".join(generator.sample(SENTENCES, 3)).format_map(choices)
        yield f"{2024 + month // 12}-{month % 12 + 1:02}-{generator.randint(1, 28):02}", text


def capture_report(browser: Browser) -> None:
    with tempfile.TemporaryDirectory() as directory:
        source = Path(directory, "articles.csv")
        with source.open("w", encoding="utf-8", newline="") as file:
            writer(file).writerows([("date", "text"), *iter_articles(3000)])
        report = source.with_suffix(".html")
        namkosh.count(source, report=report)
        page = browser.new_page(viewport={"width": 1200, "height": 800})
        page.goto(report.as_uri())
        page.screenshot(path=DOCS_DIRECTORY / "report.png", full_page=True)


def capture_page(browser: Browser) -> None:
    """Capture the page down to the end of the highlighted example, with its first place selected."""
    with run_server("auto", "--model", "bn") as server:
        page = browser.new_page(viewport={"width": 1180, "height": 1200})
        page.goto(f"http://127.0.0.1:{server.port}/")
        page.fill("#text", (DOCS_DIRECTORY.parent / "examples/news.txt").read_text(encoding="utf-8").strip())
        page.click("#submit")
        page.locator("mark[data-label=place]").first.click()
        page.wait_for_selector("#details a")
        height = page.locator("#highlights").evaluate("element => element.getBoundingClientRect().bottom + 8")
        page.screenshot(path=DOCS_DIRECTORY / "page.png", clip={"x": 0, "y": 0, "width": 1180, "height": height})


def main() -> None:
    with launch_chromium() as browser:
        capture_report(browser)
        capture_page(browser)


if __name__ == "__main__":
    main()
