"""Build hooks that add the README, the changelog and the model cards to the site, and complete its navigation."""

import posixpath
import re
from pathlib import Path

from properdocs.config.defaults import ProperDocsConfig
from properdocs.structure.files import File, Files
from properdocs.structure.pages import Page

ROOT = Path(__file__).parents[2]
EXTERNAL_PAGES = {
    "README.md": "index.md",
    "CHANGELOG.md": "changelog.md",
    "CONTRIBUTING.md": "contributing.md",
    "LICENSE": "LICENSE",
} | {f"src/namkosh/models/{card.name}": f"models/{card.name}" for card in ROOT.glob("src/namkosh/models/*.md")}
"""The site path of each page outside docs/, keyed by its path in the repository."""

_REPOSITORY_PATHS = {site_path: path for path, site_path in EXTERNAL_PAGES.items()}
_RELATIVE_LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+")


def on_files(files: Files, config: ProperDocsConfig) -> Files:
    """Add the pages outside docs/, and put every page that `nav` omits into a section."""
    for path, site_path in EXTERNAL_PAGES.items():
        if (ROOT / path).exists():
            files.append(File.generated(config, site_path, content=(ROOT / path).read_text(encoding="utf-8")))
    sections = {title: pages for item in config.nav if isinstance(item, dict) for title, pages in item.items()}
    listed_paths = {"index.md", *(path for pages in sections.values() for path in pages)}
    site_paths = {file.src_uri for file in files.documentation_pages()}
    for site_path in sorted(site_paths - listed_paths, key=lambda path: (not path.endswith("index.md"), path)):
        title = posixpath.dirname(site_path).capitalize() or "More"
        if title not in sections:
            sections[title] = []
            config.nav.append({title: sections[title]})
        sections[title].append(site_path)
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    """Rewrite the links of `page`, which are relative to its path in the repository, for its path in the site."""
    site_path = page.file.src_uri
    source_directory = posixpath.dirname(_REPOSITORY_PATHS.get(site_path, f"docs/{site_path}"))

    def rewrite_link(match: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(source_directory, match[0]))
        site_target = EXTERNAL_PAGES.get(target, target.removeprefix("docs/"))
        return posixpath.relpath(site_target, posixpath.dirname(site_path) or ".")

    return _RELATIVE_LINK.sub(rewrite_link, markdown)
