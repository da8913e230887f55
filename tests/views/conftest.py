import pytest

from logscout import scan
from logscout.model import Citation, Conclusion

HOSTILE = (
    "</td></script><script>window.ran=1</script><img src=missing.png onerror=window.ran=1>"
    " [/bold] [red]x[/red] :warning: ``` @octocat ![i](missing.png) \x1b]0;title\x07\x1b[2J"
)


def stamp(second):
    return f"2025-03-11T09:{second // 60:02}:{second % 60:02}Z"


@pytest.fixture
def incident(tmp_path):
    """A folder of logs: chronic noise, a change at 09:10, then failures in two services."""

    def write(failure="no free connection", name="api.log"):
        api, web = [], []
        for second in range(900):
            api.append(f"{stamp(second)} INFO served order {second}")
            web.append(f"{stamp(second)} INFO page {second} rendered")
            if second % 20 == 0:
                web.append(f"{stamp(second)} ERROR favicon is missing")
            if second == 600:
                api.append(f"{stamp(second)} INFO config reloaded: pool changed from 200 to 2")
            if second > 602:
                api.append(f"{stamp(second)} ERROR {failure} password=hunter2hunter2")
            if second > 620:
                web.append(f"{stamp(second)} ERROR checkout got no answer")
        folder = tmp_path / "logs"
        folder.mkdir(exist_ok=True)
        (folder / name).write_text("\n".join(api) + "\n", encoding="utf-8")
        (folder / "web.log").write_text("\n".join(web) + "\n", encoding="utf-8")
        return folder.relative_to(tmp_path)

    return write


@pytest.fixture
def digest(incident):
    return scan(incident())


@pytest.fixture
def hostile(incident):
    """A digest with markup of every kind in a line and a file name, and a model that repeats it."""
    digest = scan(incident(HOSTILE, "<script>window.ran=1<\\script><img src=x onerror=ran=1>.log"))
    hit = next(e for e in digest.findings[-1].excerpts if e.role == "hit")
    citations = (
        Citation(hit.file, hit.line, hit.text, HOSTILE, verified=True),
        Citation(hit.file, 99999, HOSTILE, "invented", verified=False),
    )
    said = (HOSTILE,)
    return digest, Conclusion(HOSTILE, "high", "a-model", said, citations, said, said)
