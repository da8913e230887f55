from dataclasses import replace
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from logscout import LogscoutError, scan
from logscout.model import Citation, Conclusion
from logscout.render.markdown import report

OWN_TAGS = {"h2", "h3", "p", "strong", "ol", "ul", "li", "br", "code", "pre", "details", "summary"}


class Rendered(HTMLParser):
    def __init__(self, markdown):
        super().__init__()
        self.tags, self._in_code = [], False
        self.text = self.code = self.prose = ""
        self.feed(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))

    def handle_starttag(self, tag, _):
        self.tags.append(tag)
        self._in_code |= tag == "code"

    def handle_endtag(self, tag):
        self._in_code &= tag != "code"

    def handle_data(self, data):
        self.text += data
        if self._in_code:
            self.code += data
        else:
            self.prose += data


def test_it_holds_every_excerpt_and_links_to_no_issue(digest):
    page = Rendered(report(digest))
    assert all(e.text in page.code for finding in digest.findings for e in finding.excerpts)
    assert "#" not in page.prose
    assert "hunter2" not in page.code


def test_a_log_or_a_model_cannot_add_markup_or_mention_anyone(hostile):
    page = Rendered(report(*hostile))
    assert set(page.tags) <= OWN_TAGS
    assert "@octocat" in page.code
    assert "@" not in page.prose
    assert page.prose.count("not verified") == 1


@pytest.mark.parametrize(
    "words",
    ["# a *b* _c_ ~~d~~", "- [a](b)", "1. <b>&amp;", "a \\", "> a | b", "see https://a.invalid/#1"],
)
def test_a_models_words_read_as_it_wrote_them(digest, words):
    plain = Rendered(report(digest, Conclusion("c", "low", "m", chain=("a `b`",))))
    page = Rendered(report(digest, Conclusion("c", "low", "m", chain=(words,))))
    assert [t for t in page.tags if t != "code"] == [t for t in plain.tags if t != "code"]
    assert words in page.text.splitlines()
    assert "://" not in page.prose


@pytest.mark.parametrize("text", ["a` <img src=x> `b`` c", "trace\n```\n<img src=x>\n````"])
def test_backticks_cannot_close_the_code_around_them(digest, text):
    first = digest.findings[0]
    first = replace(first, excerpts=(replace(first.excerpts[0], text=text),))
    conclusion = Conclusion("c", "low", "m", citations=(Citation("a.log", 1, text, "", True),))
    page = Rendered(report(replace(digest, findings=(first, *digest.findings[1:])), conclusion))
    assert page.code.count("<img src=x>") == 2
    assert "img" not in page.tags


def test_an_unredacted_digest_is_refused(incident):
    with pytest.raises(LogscoutError, match="redacted"):
        report(scan(incident(), redact=False))
