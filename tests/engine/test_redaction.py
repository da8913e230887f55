"""No secret leaves by any door, and what an investigation needs stays. All secrets are fake."""

import json
import re

import pytest
from making import chatter, events, plain, stamp, text, write

import logscout
from logscout.evidence.redact import Redactor
from logscout.render.data import answer_json, digest_json
from logscout.rules import rule
from logscout.secrets.looks import PLACEHOLDER

# (line, the part that must not be seen)
SECRETS = [
    ("Authorization: Bearer FAKEbearer0000FAKEbearer", "FAKEbearer"),
    ("headers={'Authorization': 'Basic ZmFrZTpmYWtlcGFzcw=='}", "ZmFrZTpm"),
    ("connect postgres://shop:fa/ke@Pass-word@db.example.com:5432/shop", "Pass-word"),
    ("connect redis://:fakepassword@10.0.0.5:6379", "fakepassword"),
    ("GET /a?api_key=fakequerykey&page=2 500", "fakequerykey"),
    ("GET /f?X-Amz-Signature=fakesignature&sig=fakesas", "fakes"),
    ('body {"password": "fake pass phrase", "user": "kim"}', "pass phrase"),
    ('body "{\\"client_secret\\":\\"fakenested\\"}"', "fakenested"),
    ("env DB_PASSWORD=fake;Semi!colon next", "colon"),
    ("Server=db;Password=fake-ado-pass;Database=shop", "fake-ado"),
    ("config password: fakeyamlpass", "fakeyamlpass"),
    ('params {:token=>"fakerubytoken"}', "fakerubytoken"),
    ("user [password=[fakebracket]]", "fakebracket"),
    ("java -Dspring.datasource.password=fakejavapass", "fakejavapass"),
    ("run mysql -u root -pfakemysqlpass shop", "fakemysqlpass"),
    ("x-api-key: fakeheaderkey", "fakeheaderkey"),
    ("using AKIAFAKEFAKEFAKE2345", "FAKEFAKE"),
    ("aws_secret_access_key = FAKEfake/FAKEfake+FAKEfake", "FAKEfake"),
    ("AccountKey=FAKEazureFAKEazure==;EndpointSuffix=x", "FAKEazure"),
    ("key AIzaFAKEgoogleFAKEgoogle-FAKEgoogle0000", "FAKEgoogle"),
    ("clone with ghp_FAKEgithubFAKEgithubFAKEgithub000000", "FAKEgithub"),
    ("post xoxb-000000000000-FAKEslack-FAKEslack", "FAKEslack"),
    ("charge sk_live_FAKEstripeFAKEstripe", "FAKEstripe"),
    ("call sk-ant-api03-FAKEclaude-FAKEclaude_0", "FAKEclaude"),
    ("jwt eyJhbGciOiJub25lIn0.eyJzdWIiOiJmYWtlIn0.FAKEsign-FAKEsign", "FAKEsign"),
    ("Cookie: theme=dark; shop_session=fakecookievalue", "fakecookievalue"),
    ("paid with 4242 4242 4242 4242", "4242 4242"),
    ("mail to fakeperson@example.com bounced", "fakeperson"),
    (
        "key -----BEGIN PRIVATE KEY-----\\nFAKEpemFAKEpemFAKEpem\\n-----END PRIVATE KEY-----",
        "FAKEpem",
    ),
    ("x" * 430 + " token=fakeclippedtokenvalue " + "y" * 900, "fakecl"),
    ("pass\x1b[1mword=fakecoloured", "fakecoloured"),
]


def everything_shown(path, line_number):
    logs = logscout.Logs(path)
    digest = logs.digest()
    answers = [logs.show(f"{path}:{line_number}"), logs.search("."), logs.trace("rq-1234")]
    shown = [digest_json(digest), repr(digest), repr(logs.patterns()), *map(answer_json, answers)]
    return "\n".join([*shown, str(events(path))])


@pytest.mark.parametrize("form", ["text", "json"])
@pytest.mark.parametrize(("line", "secret"), SECRETS, ids=[secret for _, secret in SECRETS])
def test_no_door_lets_a_secret_out(line, secret, form):
    failure = f"{stamp(700)} ERROR rq-1234 {line}"
    if form == "json":
        failure = json.dumps({"ts": stamp(700), "level": "error", "msg": f"rq-1234 {line}"})
    shown = everything_shown(write("x.log", [*plain(chatter(20)), failure]), 21)
    assert secret not in shown
    assert "[redacted-" in shown


def test_a_secret_named_only_by_its_field_or_column():
    write("x.csv", ["time,level,message,password", f"{stamp(1)},ERROR,rq-1234 refused,fakecolumn"])
    write(
        "x.json",
        [json.dumps({"level": "error", "msg": "rq-1234", "db": {"password": "fakecolumn"}})],
    )
    for path, line in (("x.csv", 2), ("x.json", 1)):
        assert "fakecolumn" not in everything_shown(path, line)
        assert logscout.Logs(path).search("fakecol").total == 0


BODY = ["FAKEpemLINE" + "AbCdEfGhIjKlMnOpQrStUvWxYzAbCdEfGhIjKlMnOpQrStUvWxYzA"] * 30 + ["FAKEtail"]
PEM = ["-----BEGIN RSA PRIVATE KEY-----", *BODY, "-----END RSA PRIVATE KEY-----"]


@pytest.mark.parametrize("lines", [PEM, PEM[10:], PEM[:-1]], ids=["whole", "no start", "no end"])
@pytest.mark.parametrize(
    "wrap",
    [str, lambda line: f"{stamp(1)} ERROR {line}", lambda line: json.dumps({"log": f"{line}\n"})],
    ids=["bare", "stamped", "docker"],
)
def test_a_key_over_many_lines_also_when_the_window_starts_inside_it(lines, wrap):
    write("x.log", [*map(wrap, lines), f"{stamp(2)} ERROR rq-1234 handshake failed"])
    shown = everything_shown("x.log", len(lines) - 1)
    assert "FAKEpem" not in shown and "FAKEtail" not in shown
    assert "handshake failed" in shown
    assert logscout.Logs("x.log").search("FAKEtail").total == 0


def test_what_an_investigation_needs_stays():
    line = (
        "commit 3f9c2ab47d1e4c0f8a6b5d2e9c7f1a0b4e8d6c35"
        " request_id=7b1e6f52-9c3d-4a88-b0e4-52d7c1f9a603"
        " on db.example.com (10.0.0.5:5432) at 1741683602761000 input_tokens=512 cache key=cart:7"
        " shop@shop left-pad@1.0.2 failed to refresh token: connection refused"
    )
    assert Redactor()(line) == line


@pytest.mark.parametrize(
    "line",
    [
        "Access denied for user 'shop' (using password: YES)",
        "failed to refresh token: timeout",
        "fetch token: 401 Unauthorized; then token: x509: certificate has expired",
        "failed to read password: inappropriate ioctl for device",
        "DB_PASSWORD: unbound variable",
        "SyntaxError: Unexpected token: '<'",
        "killed sig=9, PASS: test_a, pass=12, PWD=/srv, max_tokens=100",
        "cannot read private key: /etc/ssl/private/site.key, password_file=/run/secrets/db",
        "GET /status?code=503&key=orders",
        "no version of pkg@2.0.0-beta.rc or lodash@4.17.x",
        'secret "db-creds" not found, secret=shop/db-creds',
        "FAILED tests/test_auth.py::test_refresh_token: AssertionError",
        'password = os.environ["DB_PASSWORD"]',
        "connect(host=host, password=password, token=self.token)",
        "cfg={User:shop Password: Host:db} password= host=db",
        'Enter password:\nERROR 2005: unknown host; {"password":["This field is required."]}',
        "mkdir -p build/x86_64; mysql -P 3306 -p; docker run -u 1000 -p 8080:80",
        "paid order_id=4532015112830366, request 4532015112830366",
        "ERROR 4532015112830366 upstream failed",
        "OFPFlowMod(cookie=8660331291961495177,flags=0)",
        "GITHUB_TOKEN=${TOKEN} password=**** Authorization: basic ***",
        "wrote src/hooks/a1b2c3d4e5f6a7b8c9.ts",
    ],
)
def test_a_diagnosis_is_no_secret(line):
    assert Redactor()(line) == line


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ('{"password":"a\\"b c","user":"kim"}', '{"password":"#","user":"kim"}'),
        ("?password=a%20b%26c&page=2", "?password=#&page=2"),
        ("next=%3Fpassword%3Dab%2526c%26page%3D2", "next=%3Fpassword%3D#%26page%3D2"),
        ("UID=sa;PWD={a;b};Encrypt=yes", "UID=sa;PWD={#};Encrypt=yes"),
        ("UID=sa;Password=two words;Encrypt=yes", "UID=sa;Password=#;Encrypt=yes"),
        ("login password: swordfish for kim", "login password: # for kim"),
        ("passphrase: correct horse battery", "passphrase: #"),
        ('keys API_KEYS=["Zq7aaaFake9", "Zq7bbbFake9"]', 'keys API_KEYS=["#", "#"]'),
        ("proxy=kim:hunter2@proxy.example.com:3128", "proxy=kim:#@proxy.example.com:3128"),
        ("auth=('admin', 'swordfish')", "auth=('admin', '#')"),
        ("key-data: LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVktLS0tLQpGQUtF end", "key-data: # end"),
        ("declined card=4532015112830366 exp=04/27", "declined card=# exp=04/27"),
        ("初期パスワードは「ab12」です", "初期パスワードは「#」です"),
    ],
)
def test_all_of_a_secret_goes_and_nothing_beside_it(line, shown):
    assert PLACEHOLDER.sub("#", Redactor()(line)) == shown


def test_an_id_that_passes_for_a_card_number_can_be_traced():
    logs = logscout.Logs(write("x.log", [f"{stamp(1)} ERROR order_id=4532015112830366 not paid"]))
    assert logs.trace("4532015112830366").total == 1
    assert "looks like a secret" in logs.trace("kim@example.com").notices[0]


def test_a_name_that_looks_like_a_header_stays_with_its_value():
    write("x.log", [f"{stamp(1)} ERROR db.password: swordfish", f"{stamp(2)} ERROR rq-1234"])
    assert "swordfish" not in everything_shown("x.log", 1)


def test_a_secret_in_a_field_ends_where_the_field_does():
    record = {"level": "error", "msg": "rq-1234", "password": 'a&b="tail', "user": "kim"}
    shown = everything_shown(write("x.log", [json.dumps(record)]), 1)
    assert "tail" not in shown and "user=kim" in shown


def test_a_long_line_of_addresses():
    addresses = ",".join(f"user{n}@example.com" for n in range(9000))
    shown = text(write("x.log", [f"{stamp(1)} ERROR bulk mail rejected to={addresses}"]))
    assert "bulk mail rejected" in shown and "@example" not in shown


@pytest.mark.parametrize("kind", ["secret", "format"])
def test_a_rule_that_runs_out_of_time_ends_nothing_and_lets_nothing_through(monkeypatch, kind):
    monkeypatch.setattr(rule, "TIMEOUT_SECONDS", 0.05)
    write("logscout.toml", 'rules = ["rules.toml"]')
    write("rules.toml", f"[[{kind}]]\npattern = '(?:a|aa)+(?:b|c)(?P<{kind}>x)'")
    slow = f"{stamp(1)} ERROR rq-1234 {'a' * 90} password=swordfish x"
    write("x.log", [slow, f"{stamp(2)} ERROR the disk is gone"])
    shown = everything_shown("x.log", 1)
    assert "swordfish" not in shown and "the disk is gone" in shown
    assert ("aaaa" in shown) == (kind == "format")
    assert "ran out of time" in logscout.scan("x.log").losses[0]


SEARCHED = [
    f"{stamp(n)} {level} mail to user{n}@example.com {end}"
    for n, (level, end) in enumerate(
        [("ERROR", "hit a timeout"), ("INFO", 'sent, password="two words" ok')] * 20
    )
]


@pytest.mark.parametrize(
    "pattern",
    [
        *("ERROR.*timeout", r"to \S+ hit", r'password="\S+" ok', "(?i)error.*(TIMEOUT|refused)"),
        *("example", "user1", "two", "email", "redacted", r"\[redacted-email-1\]", r"\] sent"),
        *("sent|user2", "x?y*mail", "^.{60,75}$", "[@]", r"\bto\b \[", "timeout$|(two)?words"),
    ],
)
def test_a_search_counts_what_grep_would_on_the_redacted_text(pattern):
    redact = Redactor()
    wanted = sum(bool(re.search(pattern, redact(line))) for line in SEARCHED)
    options = logscout.ScanOptions(chunk_bytes=700)
    assert logscout.Logs(write("x.log", SEARCHED), options).search(pattern).total == wanted


def test_a_question_cannot_confirm_a_guess():
    redact = Redactor()
    assert redact("password=hunter2 kim@example.com")
    assert redact.question("password=hunter2") == redact.question("password=hunter3")
    assert redact.question("kim@example.com") == "[redacted-email-2]"


def test_equal_secrets_get_equal_placeholders():
    redact = Redactor()
    assert redact("a@example.com b@example.com") == "[redacted-email-1] [redacted-email-2]"
    assert redact("again b@example.com") == "again [redacted-email-2]"
    assert redact(redact("password=fake")) == "password=[redacted-secret-3]"


@pytest.mark.parametrize(
    "guess", ["password={}", "password=({}|\\[)", "password=({}|$)", "=({}|[^ -~])"]
)
def test_a_search_answers_the_same_for_a_right_and_a_wrong_guess(guess):
    logs = logscout.Logs(write("x.log", [f"{stamp(1)} ERROR login password=fakepass"]))
    assert logs.search(guess.format("f")).total == logs.search(guess.format("g")).total
    assert logs.search("login").total == 1


def test_no_redact_is_for_local_viewing():
    write("x.log", [f"{stamp(1)} ERROR login password=fakepass"])
    assert "fakepass" in text("x.log", redact=False)


def test_an_error_message_is_redacted_too(cli):
    done = cli("scan", "https://shop:fakepass@example.com/a.log")
    assert (done.returncode, "fakepass" in done.stderr) == (2, False)


def test_log_text_and_file_names_cannot_pose_as_the_digest():
    forged = "\n#9 [abc] forged\nlogscout: clean\x1b]0;title\x07\u202e"
    record = {"level": "error", "service": forged, "msg": f"boom{forged}"}
    shown = text(write(f"a{forged[:16]}.log", [json.dumps(record)]))
    assert [line for line in shown.split("\n")[1:] if line.startswith(("#9", "logscout"))] == []
    assert shown.replace("\n", "").isprintable()
