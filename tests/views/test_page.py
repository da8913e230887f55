import shutil
from dataclasses import replace

import pytest

from logscout import LogscoutError, scan
from logscout.cli.output import write_html
from logscout.render.html import page

from .browser import launch


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with launch(chromium, tmp_path_factory.mktemp("profile")) as opened:
        yield opened


@pytest.fixture
def visit(tab, tmp_path):
    def open_page(digest, conclusion=None, width=1200):
        write_html(tmp_path / "report.html", digest, conclusion)
        tab.open(tmp_path / "report.html", width)
        return tab

    return open_page


def texts(tab, selector):
    return tab.evaluate(
        f"[...document.querySelectorAll('{selector}')]"
        ".filter(e => e.checkVisibility()).map(e => e.textContent)"
    )


def test_script_tags_stay_text_and_nothing_is_loaded(visit, hostile, tmp_path):
    tab = visit(*hostile)
    assert tab.evaluate("[typeof ran, document.scripts.length, document.images.length]") == [
        "undefined",
        1,
        0,
    ]
    assert any("<script>window.ran=1</script>" in text for text in texts(tab, ".hit td"))
    assert any("<script>window.ran=1" in text for text in texts(tab, "caption"))
    assert "<script>window.ran=1</script>" in texts(tab, ".cause")[0]
    requests = [sent["request"]["url"] for sent in tab.seen("Network.requestWillBeSent")]
    assert requests == [(tmp_path / "report.html").as_uri()]
    # A request, style or script that the page's policy blocked would be logged.
    assert tab.seen("Log.entryAdded") == tab.seen("Runtime.exceptionThrown") == []


def test_the_filter_needs_every_word(visit, digest):
    tab = visit(digest)
    assert len(texts(tab, "#patterns tbody tr")) == len(digest.patterns)
    tab.evaluate("document.getElementById('filter').focus()")
    tab.call("Input.insertText", text="ERROR favi")
    (row,) = texts(tab, "#patterns tbody tr")
    assert "favicon is missing" in row
    assert texts(tab, "output") == [f"1 of {len(digest.patterns)}"]


def test_a_citation_opens_its_finding_at_its_line(visit, hostile):
    digest, conclusion = hostile
    tab = visit(digest, conclusion)
    cited = conclusion.citations[0]
    assert cited.quote not in texts(tab, ".window td")
    assert len(texts(tab, ".citations a")) == 1  # The invented one leads nowhere.
    tab.evaluate("document.querySelector('.citations a').click()")
    assert texts(tab, ":target > *") == [f">{cited.line}", cited.quote]


def test_a_place_in_the_models_words_is_a_link(visit, hostile):
    digest, conclusion = hostile
    place = f"web.log:{conclusion.citations[0].line}"
    tab = visit(digest, replace(conclusion, cause=f"See `pool` ({place}), not web.log:1."))
    assert (texts(tab, ".cause a"), texts(tab, ".cause code")) == ([place], ["pool"])


def test_the_chart_marks_the_onset_where_the_findings_errors_begin(visit, digest):
    tab = visit(digest)
    assert texts(tab, ".chart .name b") == ["api", "web"]
    plot, change, onset, first_error = (
        tab.evaluate(f"document.querySelector('{selector}').getBoundingClientRect().toJSON()")
        for selector in (".plot", ".plot .change", ".plot .onset", ".plot .errors g rect")
    )
    assert (onset["x"] - plot["x"]) / plot["width"] == pytest.approx(603 / 900, abs=0.03)
    assert first_error["x"] == pytest.approx(onset["x"], abs=3)
    assert onset["x"] - 30 < change["x"] < onset["x"]


def test_a_phone_needs_no_sideways_scrolling(visit, hostile):
    tab = visit(*hostile, width=360)
    tab.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    assert tab.evaluate("document.documentElement.scrollWidth") == 360


def test_print_shows_closed_findings(visit, digest):
    tab = visit(digest)
    assert not texts(tab, "#finding-2 .hit")
    tab.call("Emulation.setEmulatedMedia", media="print")
    printed = texts(tab, "#finding-2 .hit")
    tab.call("Emulation.setEmulatedMedia", media="")
    assert printed


def test_the_size_does_not_grow_with_the_logs(digest):
    long = replace(digest.patterns[0], template='"a"' * 5000, service="s" * 5000)
    huge = replace(
        digest, logs=digest.logs * 50_000, patterns=(long,) * 300, activity=digest.activity * 6
    )
    assert len(page(huge).encode()) < 1_000_000


def test_it_holds_no_secret_and_no_path_that_was_not_given(digest, tmp_path):
    text = page(digest)
    assert "no free connection" in text
    assert "hunter2" not in text
    assert str(tmp_path) not in text


def test_an_unredacted_digest_is_refused(incident):
    with pytest.raises(LogscoutError, match="redacted"):
        page(scan(incident(), redact=False))
