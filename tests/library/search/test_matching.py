import pytest

from library.search import search_catalogue
from library.search.expansion import separate_compounds
from library.search.inverted.snapshot import load_snapshot
from library.search.queries import MAX_WORDS
from tests.helpers import make_resource

pytestmark = pytest.mark.django_db


def assert_only_match(query, resource):
    results = search_catalogue(query, correct_spelling=False)
    assert (results.resources[:1], results.match_count) == ([resource], 1)


@pytest.mark.parametrize("is_reversed", [False, True])
@pytest.mark.parametrize(
    "spellings",
    [
        ("Brückenprüfung", "Brueckenpruefung"),
        ("Öl", "Oel"),
        ("Ålborg", "Aalborg"),
        ("Søren", "Soeren"),
        ("Hawai'i", "Hawaii"),
        ("O’Neill", "ONeill"),
        ("Shiʻa", "Shia"),
        ("Xi'an", "Xian"),
        ("e-mail", "email"),
        ("Neo\u2011liberal", "neoliberal"),
        ("well-being", "well being"),
        ("data base", "database"),
        ("COVID-19", "covid19"),
        ("covid 19", "covid19"),
        ("U.S.S.R.", "USSR"),
        ("D. N. A.", "DNA"),
        ("臺灣歷史", "台湾历史"),
        ("経済学", "經濟學"),
    ],
)
def test_spelling_variants_find_each_other(spellings, is_reversed):
    indexed, query = reversed(spellings) if is_reversed else spellings
    make_resource("Unrelated")
    assert_only_match(query, make_resource("Expected", abstract=f"Notes: {indexed}, revisited."))


def test_digraph_does_not_match_plain_vowel():
    make_resource("The pot")
    assert not search_catalogue("poet", correct_spelling=False).resources


@pytest.mark.parametrize(
    ("authors", "query"),
    [
        ("Tolkien, J. R. R.", "JRR Tolkien"),
        ("Tolkien, J.R.R.", "j r r tolkien"),
        ("Tolkien, JRR", "J. R. R. Tolkien"),
        ("Tolkien, John Ronald Reuel", "Tolkien, J.R.R."),
        ("John Ronald Reuel Tolkien", "JRR Tolkien"),
        ("Tolkien, John Ronald Reuel", "J. Tolkien"),
        ("Tolkien, John Ronald Reuel", 'author:"J. Tolkien"'),
        ("Tolkien, Jean-Paul", "JP Tolkien"),
    ],
)
def test_initials_match_in_any_form(authors, query):
    make_resource("Other", authors="Tolkien, Christopher")
    assert_only_match(query, make_resource("Expected", authors=authors))


@pytest.mark.parametrize(
    ("title", "language", "query"),
    [
        ("Thermodynamics of engines", "", "thermo engine"),
        ("Geology", "", "geo"),
        ("Hochwasserschutz am Rhein", "de", "Schutz"),
        ("Hochwasserschutz am Rhein", "de", "Wasser"),
        ("Biochemistry", "", "chemistry"),
        ("Die Politik der Bildung", "de", "Bildungspolitik"),
        ("Alte Häuser", "de", "Hauses"),
        ("Les chevaux", "fr", "cheval"),
        ("История городов", "ru", "города"),
        ("Economic modelling", "en", "modelled"),
        ("Chemie: Geschichte", "de", "die Geschichte der Chemie"),
        ("Économie rurale", "fr", "l'économie"),
    ],
)
def test_prefixes_compounds_and_inflections_match(title, language, query):
    make_resource("Unrelated")
    assert_only_match(query, make_resource(title, language=language))


@pytest.mark.parametrize(("title", "query"), [("Constraints", "train"), ("Engineering", "ring"), ("Corn", "corner")])
def test_coincidental_substring_does_not_match(title, query):
    make_resource(title, language="en")
    make_resource("Deichbau", language="de")
    assert not search_catalogue(query).match_count


def test_stop_word_of_another_language_is_required():
    make_resource("Civil engineering", language="en")
    make_resource("Es war einmal", language="de")
    assert_only_match("civil war", make_resource("The civil war in Spain", language="en"))


@pytest.mark.parametrize(
    ("field", "value", "query"),
    [
        ("other_titles", "Second title; 海の歴史", "歴史"),
        ("other_names", "Орлова, Вера", "author:Орлова"),
        ("contents", "Dunes -- The tides of Fundy", "tides of Fundy"),
    ],
)
def test_other_titles_names_and_contents_are_searched(field, value, query):
    make_resource("Tides")
    assert_only_match(query, make_resource("Expected", **{field: value}))


def test_word_ranks_above_its_completions_and_compounds(search_titles):
    for title in ("Recht heute", "Rechtsgeschichte heute", "Steuerrecht heute"):
        make_resource(title, language="de")
    assert search_titles("recht") == ["Recht heute", "Steuerrecht heute", "Rechtsgeschichte heute"]


@pytest.mark.parametrize("query", ["Ada Lovelace", "Lovelace, Ada", "lovelace"])
def test_exact_author_ranks_first(search_titles, query):
    make_resource("Notes", authors="Lovelace, Ada, 1815-1852", abstract="On the analytical engine. " * 40)
    make_resource("On Ada Lovelace", subjects="Lovelace, Ada", abstract="Ada Lovelace.")
    assert search_titles(query) == ["Notes", "On Ada Lovelace"]


def test_common_word_is_not_taken_for_surname(search_titles):
    make_resource("Sailing", authors="Law, Ann", abstract="Knots and rigging. " * 10)
    for index in range(6):
        make_resource(f"Law {index}")
    assert search_titles("law")[-1] == "Sailing"


def test_whole_title_ranks_above_main_title(search_titles):
    make_resource("Ethics", abstract="A long treatise. " * 50)
    make_resource("Ethics : ethics for all")
    make_resource("Ethics of ethics")
    assert search_titles("ethics") == ["Ethics", "Ethics : ethics for all", "Ethics of ethics"]


@pytest.mark.parametrize(
    ("query", "expected_titles"),
    [
        ("author:darwin", {"Origin of species", "Earthworms"}),
        ("AUTHOR: darw", {"Origin of species", "Earthworms"}),
        ('author:"Charles Darwin"', {"Origin of species"}),
        ("title:darwin", {"Darwin and the species of finch"}),
        ("author:darwin species", {"Origin of species"}),
        ("author:darwin title:earthworm", {"Earthworms"}),
        ('title:"origin of species"', {"Origin of species"}),
        ('title:"species origin"', set()),
        ("author:species", set()),
        ("darwin -finches", {"Origin of species", "Earthworms"}),
        ("darwin -earth", {"Origin of species", "Earthworms", "Darwin and the species of finch"}),
        ("darwin -author:darwin", {"Darwin and the species of finch"}),
        ("darwin -title:species", {"Earthworms"}),
        ('species -"species of finch"', {"Origin of species"}),
        ("-species", {"Earthworms"}),
        ("origin of -species", set()),
        ("origin - species", {"Origin of species"}),
    ],
)
def test_fields_and_exclusions_restrict_results(search_titles, query, expected_titles):
    make_resource("Origin of species", authors="Darwin, Charles")
    make_resource("Earthworms", editors="Darwin, Francis")
    make_resource("Darwin and the species of finch", authors="Lack, David")
    assert set(search_titles(query)) == expected_titles


@pytest.mark.parametrize("title", ["Steuerrecht und -politik", "Author: a life", "Umweltrecht -Politik: ein Lehrbuch"])
def test_title_that_looks_like_syntax_is_found(search_titles, title):
    make_resource(title)
    assert search_titles(title) == [title]


@pytest.mark.parametrize("query", ["", "law"])
def test_sorting_by_year_puts_undated_resources_last(search_titles, query):
    for year in (1990, None, 2020, -50):
        make_resource(f"Law {year}", year=year)
    assert search_titles(query, sort="newest") == ["Law 2020", "Law 1990", "Law -50", "Law None"]
    assert search_titles(query, sort="oldest") == ["Law -50", "Law 1990", "Law 2020", "Law None"]
    assert search_titles(query, sort="oldest", offset=1, limit=1) == ["Law 1990"]
    assert search_titles(query, sort="oldest", year_to=2000) == ["Law -50", "Law 1990"]


def test_compounds_are_separated_for_the_text_model():
    make_resource("Bau einer Straße, Straßen und Kühe in der Zucht")
    text = separate_compounds(load_snapshot(lambda resources, limit: []), "Straßenbau -- kühezucht, Unbekanntes")
    assert text == "Straßen Bau -- kühe zucht, Unbekanntes"


def test_operators_apply_after_the_limit_of_words(search_titles):
    words = [f"word{index}" for index in range(MAX_WORDS)]
    for title in ("Bees", "Wasps"):
        make_resource(title, abstract=" ".join(words))
    assert search_titles(" ".join([*words, "-wasps"])) == ["Bees"]
    assert search_titles(" ".join([*words, "title:wasps"])) == ["Wasps"]
