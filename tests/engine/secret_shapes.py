"""The ways in which a secret gets into a log, to be combined at random. All secrets are fake."""

import base64
import csv
import html
import io
import json
import string
from urllib.parse import quote

from making import stamp

NAMES = [
    *("password", "DB_PASSWORD", "smtpPassword", "spring.datasource.password", "PGPASSWORD"),
    *("passphrase", "DB_PASS", "ROOT_PWD", "client_secret", "ClientSecret", "X-Api-Key", "apiKey"),
    *("AWS_SESSION_TOKEN", "GITHUB_TOKEN_RO", "access-token", "STRIPE_KEY", "SECRET_KEY_BASE"),
]
# N is a name, and V its value.
NAMED = [
    *("N=V", "N = V", "N: V", "N:      V", "N ...... V", 'N="V"', "N='V'", "N=[V]", "N := `V`"),
    *('{"N":"V"}', "{'N': ['V']}", "{u'N': u'V'}", '{:N=>"V"}', "map[N:V user:a]", "[N] => V"),
    *('Config { N: Some("V") }', "Mail[N=Optional[V], port=1]", '{N,<<"V">>}', "('N', 'V')"),
    *('{"name":"N","value":"V"}', '{"value":"V","key":"N"}', "EnvVar{Name:N,Value:V,}"),
    *('{"N":{"type":"string","value":"V"}}', '<add key="N" value="V"/>', '<user N="V"/>'),
    *("<N>V</N>", '<ns:N Type="text">V</ns:N>', "<N><![CDATA[V]]></N>", "| N | V |"),
    *("GET /a?x=1&N=V&y=2", "Server=db;N=V;Pooling=true", "app --N V up", "app --N=V"),
    *("['app', '--N', 'V']", "\x1b[3mN\x1b[0m\x1b[2m=\x1b[0mV", "N\x1b(B\x1b[m=V"),
]
SPREAD = [
    *("N: |\n    V", "N: >-\n    V\n  next: 1", "N:\n    V", "- name: N\n  value: V"),
    *('"name": "N",\n  "value": "V"', "<N>\n  V\n</N>", "app --N \\\n  V", 'N: Some(\n  "V",\n)'),
]
UNNAMED = [
    *("postgres://app:V@db:5432/shop", "redis://:V@cache", "app:V@tcp(db:3306)/shop"),
    *("jdbc:oracle:thin:scott/V@db:1521/orcl", "https://V@git.example.com/a", "curl -su kim:V x"),
    *("['curl', '-u', 'kim:V']", "mysql -u root -pV shop", "redis-cli -h cache -a V ping"),
    *("docker login -u ci -p V", "sshpass -p V ssh h", "machine h login kim password V"),
    *("Authorization: Bearer V", 'Authorization: Digest username="kim", response="V"'),
    *("Cookie: a=b; sid=V", "GET /reset-password/V", "パスワード「V」", "APIキー＝V"),
    *("CREATE USER a IDENTIFIED BY 'V'", "A password was generated for root@localhost: V"),
]
ESCAPES = [
    str,
    str,
    json.dumps,
    lambda text: json.dumps(json.dumps({"body": text})),
    lambda text: quote(text, safe=""),
    html.escape,
    lambda text: text.replace('"', "\\x22"),
]


def a_secret(rng):
    return "Zq7" + "".join(rng.choices(string.ascii_letters + string.digits, k=17))


def planted(rng, secret):
    """A message that holds the secret, on one line or several."""
    kind = rng.choices(["named", "spread", "unnamed", "key"], [10, 4, 5, 1])[0]
    if kind == "key":
        body = [base64.b64encode(rng.randbytes(48)).decode(), secret]
        return "\n".join(["", "-----BEGIN PRIVATE KEY-----", *body, "-----END PRIVATE KEY-----"])
    shape = rng.choice({"named": NAMED, "spread": SPREAD, "unnamed": UNNAMED}[kind])
    text = shape.replace("Var", "\0ar").replace("Value", "\0alue").replace("V", "\1")
    if kind != "unnamed":
        text = text.replace("Name", "\2").replace("N", rng.choice(NAMES)).replace("\2", "Name")
    return rng.choice(ESCAPES)(text.replace("\0", "V").replace("\1", secret))


def _loki(text):
    stream = {"stream": {"app": "shop"}, "values": [["1741684300000000000", text]]}
    return json.dumps({"data": {"resultType": "streams", "result": [stream]}})


def _xml(text):
    return f"<record>\n<level>SEVERE</level>\n<message>{html.escape(text)}</message>\n</record>"


def _docker(text):
    return json.dumps({"log": text, "stream": "stderr", "time": stamp(700)})


def _row(message):
    row = io.StringIO()
    csv.writer(row).writerow([stamp(700), "ERROR", message])
    return f"time,level,message\n{row.getvalue()}".splitlines()


def _cri_pieces(message, rng):
    for line in f"ERROR {message}".split("\n"):
        cut = rng.randrange(len(line) + 1)
        yield f"{stamp(700)} stderr P {line[:cut]}"
        yield f"{stamp(700)} stdout F INFO served"
        yield f"{stamp(700)} stderr F {line[cut:]}"


def _docker_pieces(message, rng):
    for line in f"ERROR {message}".split("\n"):
        cut = rng.randrange(len(line) + 1)
        yield from (_docker(line[:cut]), _docker(line[cut:] + "\n"))


def _each_line(prefix):
    return lambda message, _: [prefix + line for line in f"ERROR {message}".split("\n")]


def _record(message):
    return {"ts": stamp(700), "level": "error", "msg": message}


# From a message to the lines of a file.
ENVELOPES = {
    "plain": lambda message, _: f"{stamp(700)} ERROR {message}".split("\n"),
    "syslog": _each_line("Mar 11 09:11:40 node1 shop[41]: "),
    "compose": _each_line("shop-1  | "),
    "actions": _each_line("2025-03-11T09:11:40.0000000Z "),
    "cri": _each_line(f"{stamp(700)} stderr F "),
    "cri pieces": lambda message, rng: list(_cri_pieces(message, rng)),
    "docker": lambda message, _: [_docker(f"{x}\n") for x in f"ERROR {message}".split("\n")],
    "docker pieces": lambda message, rng: list(_docker_pieces(message, rng)),
    "json": lambda message, _: [json.dumps(_record(message))],
    "json field": lambda message, _: [json.dumps(_record("rq-1234 broke") | {"input": message})],
    "json in docker": lambda message, _: [_docker(json.dumps(_record(message)) + "\n")],
    "pretty json": lambda message, _: json.dumps([_record(message)], indent=2).split("\n"),
    "journald": lambda message, _: [json.dumps({"PRIORITY": "3", "MESSAGE": [*message.encode()]})],
    "logfmt": lambda message, _: [f"level=error msg={json.dumps(message, ensure_ascii=False)}"],
    "csv": lambda message, _: _row(message),
    "kubectl": _each_line("[pod/shop-0/shop] 2025-03-11T09:11:40.120441903Z "),
    "stern": _each_line("shop-0 shop 2025-03-11T09:11:40.120441903Z "),
    "grep": _each_line("logs/shop.log:12:"),
    "aws": _each_line("2025-03-11T09:11:40.120000+00:00 ecs/shop/0f3a5c7e9b1d "),
    "header on each line": _each_line("2025-03-11 09:11:40.120 41 ERROR shop.api [-] "),
    "paragraphs": lambda message, _: f"{stamp(700)} ERROR\nPID : 4\n{message}\n".split("\n") * 4,
    "labels": lambda message, _: f"Date: {stamp(700)}\nMessage: ERROR {message}\n".split("\n") * 3,
    "batch": lambda message, _: [json.dumps({"Records": [_record(message)] * 2})],
    "loki": lambda message, _: [_loki(f"ERROR {message}")],
    "xml": lambda message, _: _xml(message).split("\n"),
}
