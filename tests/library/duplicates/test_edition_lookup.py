import pytest

from library.duplicates.lookup import find_edition_ids
from library.formats.records import Record
from tests.helpers import make_resource


@pytest.mark.parametrize(
    ("catalogued_title", "title", "authors"),
    [
        ("Frankenstein; or, The modern Prometheus", "Frankenstein", "Shelley, M."),
        ("Frankenstein", "Frankenstein. A novel", "Shelley, M."),
        ("The Last Man", "Last man", "Godwin, William; Shelley, Mary"),
        ("Tales & Stories", "Tales and stories", "Godwin, William; Shelley, Mary"),
        ("Rambles in Germany and Italy [microform]", "Rambles in Germany & Italy", "Godwin, William; Shelley, Mary"),
        ("Über Bäume", "Uber Baume", "Shelley, M."),
        ("紅樓夢研究", "紅樓夢研究", "Shelley, M."),
    ],
)
def test_edition_is_found_through_the_full_text_table(db, catalogued_title, title, authors):
    resource = make_resource(catalogued_title, authors="Shelley, Mary")
    make_resource(catalogued_title, authors="Byron, George")
    assert find_edition_ids([Record("line 1", values={"title": title, "authors": authors})]) == [resource.pk]
