"""The HTML pages, in headless Chromium."""

import json
import os
import re
import shutil

import pytest
from helpers import TERMS, marked, pipeline, write
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

from spacy_connorm.corpora import write_docs

MARKUP = "<img src=x onerror=document.title=1></script><script>document.title=1</script>{0}&amp;"
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync"""


@pytest.fixture(scope="module")
def browser():
    binary, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (binary and driver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = binary
    options.set_capability("goog:loggingPrefs", {"performance": "ALL", "browser": "ALL"})
    for flag in FLAGS.split() + ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chromium:
        yield chromium


@pytest.fixture
def saved(tmp_path):
    table = write(tmp_path / "t.csv", TERMS + f"""<i>,"{MARKUP}"" onclick=""x",Symptom,,fever\n""")
    pipeline(table, spotter="dictionary").to_disk(tmp_path / "pipeline")
    return tmp_path / "pipeline"


def show(browser, path):
    """Open a page, and see that it asks for nothing else and runs none of the users' markup."""
    browser.get("about:blank")
    browser.get_log("performance")
    browser.get(path.as_uri())
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    urls = {
        e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"
    }
    assert {url for url in urls if not url.startswith("data:")} == {path.as_uri()}
    # The page's policy would log whatever it blocked.
    assert browser.get_log("browser") == []
    assert browser.title != "1" and not texts(browser, "img, [onclick], [onerror]")


def texts(browser, selector):
    return [element.text for element in browser.find_elements(By.CSS_SELECTOR, selector)]


@pytest.mark.slow
def test_the_page_of_links(browser, connorm, saved, tmp_path):
    note = {"id": MARKUP, "text": f"{MARKUP} 🫀 A fever and a cold, then chest pain."}
    notes, page = write(tmp_path / "n.jsonl", json.dumps(note)), tmp_path / "links.html"
    assert connorm("link", notes, "-p", saved, "--html", page, "-o", tmp_path / "o.jsonl").ok
    show(browser, page)
    assert texts(browser, "h2") == [f"Note {MARKUP}"]
    assert texts(browser, ".entities")[0].startswith(f"{MARKUP} 🫀 A fever{MARKUP}")
    assert texts(browser, ".entities .doubtful, .entities .sure")[-1] == "chest pain"
    fever, ambiguous, _ = texts(browser, "tbody tr")
    assert MARKUP in fever and re.search(r"<i> [01]\.\d\d", fever)
    assert "Common cold" in ambiguous and "Feeling chilly" in ambiguous
    browser.find_element(By.CSS_SELECTOR, ".entities a").click()
    assert texts(browser, "tr:target") == [fever]
    assert len(json.loads((tmp_path / "o.jsonl").read_text())["mentions"]) == 3


def test_a_page_refuses_more_than_a_browser_can_show(connorm, saved, tmp_path):
    notes = write(tmp_path / "n.jsonl", '{"text": "pain"}\n' * 1001)
    assert "1,000 notes" in connorm("link", notes, "-p", saved, "--html", tmp_path / "p.html").error
    assert not (tmp_path / "p.html").exists()


@pytest.mark.slow
def test_the_page_of_an_evaluation(browser, connorm, saved, nlp, tmp_path):
    mentions = [
        *[("[sore nut]", "S4")] * 3,
        *[(f"{MARKUP} a [fever] today", "GONE")] * 2,
        ("[achy noggin]", "S4"),
        ("[cold]", "S3"),
        ("[pneumonia]", "NIL"),
        ("[chest pain at rest]", "S2"),
        ("[pain]", "S2"),
    ]
    corpus, page = tmp_path / "gold.spacy", tmp_path / "errors.html"
    write_docs([marked(nlp, text, [gold]) for text, gold in mentions], corpus)
    assert connorm("evaluate", saved, corpus, "--html", page, "--threshold", 0.51).ok
    show(browser, page)
    assert "Strict accuracy\n10.0%" in texts(browser, "#gold-spans")[0]
    causes = texts(browser, ".links h3")
    assert causes[:2] == ["Gold not among the candidates: 4", "Gold not in the terminology: 2"]
    assert set(causes[2:]) == {"Outranked: 1", "Linked, though CUI-less: 1", "Wrongly CUI-less: 1"}
    rows = texts(browser, ".links tbody tr")
    assert rows[0].split()[:3] == ["3", "sore", "nut"] and f"{MARKUP[5:]} a fever today" in rows[2]
    assert texts(browser, "#coverage circle") and texts(browser, "#reliability circle")

    browser.find_element(By.ID, "search").send_keys("Headache")
    assert list(filter(None, texts(browser, ".links tbody tr"))) == rows[:2]
    visible = browser.find_elements(By.CSS_SELECTOR, ".cause tbody tr:not([hidden])")
    count = sum(int(row.get_attribute("data-count")) for row in visible)
    assert count >= 8 and texts(browser, "#shown") == [f"{count} shown"]
    browser.find_element(By.ID, "show-cause1").click()
    assert texts(browser, "#shown") == [f"{count - 4} shown"]


@pytest.mark.slow
def test_the_page_lists_missed_and_false_mentions(browser, connorm, saved, nlp, tmp_path):
    docs = [marked(nlp, f"{MARKUP} has [qqq] today", ["D1"]), marked(nlp, "Pneumonia.")]
    docs += [marked(nlp, f"A [{words}].", ["S4"]) for words in ("zzz www", "Zzz www")]
    write_docs(docs, tmp_path / "gold.spacy")
    assert connorm("evaluate", saved, tmp_path / "gold.spacy", "--html", tmp_path / "e.html").ok
    show(browser, tmp_path / "e.html")
    assert "3 missed concepts" in texts(browser, "#raw-text")[0]
    assert texts(browser, "#raw-thresholds tbody tr")[0] == "As run 0.0% 0.0% 0.0%"
    assert texts(browser, ".raw h3") == ["Missed: 3 in raw text", "False: 1 in raw text"]
    assert texts(browser, ".raw mark") == ["zzz www", "Zzz www", "qqq", "Pneumonia"]
    assert texts(browser, "#mistake1 td.number") == ["2", "1"]
    browser.find_element(By.ID, "show-mistake1").click()
    assert list(filter(None, texts(browser, ".raw mark"))) == ["Pneumonia"]


@pytest.mark.slow
def test_the_page_shows_and_filters_what_is_not_present(browser, on_ward, tmp_path):
    assert on_ward("link", "--html", tmp_path / "page.html").ok
    show(browser, tmp_path / "page.html")

    def shown(selector):
        return [
            e.text for e in browser.find_elements(By.CSS_SELECTOR, selector) if e.is_displayed()
        ]

    words = browser.find_elements(By.CSS_SELECTOR, ".entities .words")
    lines = [word.value_of_css_property("text-decoration-line") for word in words[:2]]
    assert [line == "line-through" for line in lines] == [False, True]
    browser.find_element(By.ID, "show-family").click()
    assert shown("tbody .words") == ["asthma"] and shown(".entities .flag") == ["family"]
    assert shown("q") == ["Mother"] and len(shown(".note")) == 1
    browser.find_element(By.ID, "show-present").click()
    assert shown("tbody .words") == ["CHF", "asthma", "aspirin", "left heart failure"]
    assert shown("#shown") == ["4 shown"]


def test_a_note_opens_with_its_lists(browser, connorm, clinic, tmp_path):
    note = """Gout {present;historical}. Pneumonia {negated}. Zorbitis {}. Lantus {}. Glucose {}.
        Lantus {dose=10 mg}. Warfarin {allergy}. HbA1c {present;doubted;value=9;unit=%}."""
    assert connorm("link", note, "-p", clinic, "--html", tmp_path / "page.html").ok
    show(browser, tmp_path / "page.html")
    assert texts(browser, ".problems li") == ["Gout historical", "Zorbitis"]
    assert texts(browser, ".medications li") == ["Insulin glargine 10 mg"]
    assert texts(browser, ".allergies li") == ["Warfarin"]
    assert texts(browser, ".results li") == ["Hemoglobin A1c 9 % present?"]
    browser.find_element(By.CSS_SELECTOR, ".medications a").click()
    assert texts(browser, ":target .words, :target .label") == ["Lantus", "Insulin glargine"]
    marks = [
        f".entities .{kind}[data-status~=present] mark" for kind in ("problem", "drug", "test")
    ]
    elements = [browser.find_element(By.CSS_SELECTOR, mark) for mark in marks]
    assert len({mark.value_of_css_property("background-color") for mark in elements}) == 3


@pytest.mark.slow
def test_a_note_is_pasted_into_the_servers_page(browser, server):
    browser.get(server)
    browser.find_element(By.NAME, "text").send_keys(f"Lantus {{dose=10 mg}}. </textarea>{MARKUP}")
    browser.find_element(By.TAG_NAME, "button").click()
    assert WebDriverWait(browser, 60).until(lambda _: texts(browser, ".medications li")) == [
        "Insulin glargine 10 mg"
    ]
    assert browser.find_element(By.NAME, "text").get_attribute("value").endswith(MARKUP)
    assert browser.title != "1" and not texts(browser, "img") and browser.get_log("browser") == []
