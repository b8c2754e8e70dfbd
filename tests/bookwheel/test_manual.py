"""The manual's links resolve, and it documents exactly the settings that exist."""

import re
from pathlib import Path

import pytest

PROJECT_DIRECTORY = Path(__file__).resolve().parents[2]
DOC_PATHS = sorted(PROJECT_DIRECTORY.glob("docs/*.md"))
PAGE_PATHS = [PROJECT_DIRECTORY / "README.md", PROJECT_DIRECTORY / "CHANGELOG.md", *DOC_PATHS]
INTERNAL_VARIABLES = {"BOOKWHEEL_DEMO", "BOOKWHEEL_LOCAL_URL"}
"""`up` sets these for its child processes."""


def read_prose(path: Path) -> str:
    """Return the Markdown at `path` without its fenced code blocks."""
    return re.sub(r"```.*?```", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)


def list_anchors(path: Path) -> set[str]:
    headings = re.findall(r"^#+ (.+)", read_prose(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def is_valid_link(page_path: Path, link: str) -> bool:
    relative_path, _, anchor = link.partition("#")
    target_path = page_path.parent / relative_path if relative_path else page_path
    return target_path.exists() and (not anchor or anchor in list_anchors(target_path))


def find_variables(paths: list[Path]) -> set[str]:
    return {name for path in paths for name in re.findall(r"BOOKWHEEL_[A-Z_]+", path.read_text(encoding="utf-8"))}


@pytest.mark.parametrize("page_path", PAGE_PATHS, ids=lambda path: path.name)
def test_relative_links_resolve(page_path):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", read_prose(page_path))
    assert [link for link in links if not is_valid_link(page_path, link)] == []


def test_docs_name_exactly_the_existing_settings():
    source_paths = list(PROJECT_DIRECTORY.glob("bookwheel/**/*.py"))
    assert find_variables(DOC_PATHS) == find_variables(source_paths) - INTERNAL_VARIABLES
