"""`connorm serve`, on a free port of the loopback address."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

pytestmark = pytest.mark.slow


def call(address, body=None, **options):
    with requests.Session() as session:
        session.trust_env = False
        method = "POST" if body or "data" in options else "GET"
        return session.request(method, address, json=body, timeout=100, **options)


def test_eight_clients_get_what_the_command_gives(server, connorm, clinic):
    texts = [
        f"{'Gout {}. ' * n}Lantus {{stopped;dose={n} U}}. Word{n}itis {{}}." for n in range(40)
    ]
    expected = list(
        map(json.loads, connorm("link", *texts, "-p", clinic, "-f", "jsonl").out.splitlines())
    )

    def ask(number):
        body = {"notes": [{"id": number + 1, "text": texts[number]}]}
        return call(f"{server}/notes", body).json()["notes"][0]

    with ThreadPoolExecutor(8) as clients:
        assert list(clients.map(ask, range(len(texts)))) == expected


def test_terms_health_and_openapi(server):
    first, second, *_ = call(
        f"{server}/terms", {"terms": ["Lantus", "no gout", "", "\ud800"]}
    ).json()["terms"]
    assert (first["cui"], second["cui"], second["status"]) == ("D2", "P3", "negated")
    assert call(f"{server}/health").json() == {"status": "ok", "terminology": "clinic.csv"}
    api = call(f"{server}/openapi.json").json()
    assert set(api["paths"]) == {"/notes", "/terms", "/health"}
    assert {"status", "attributes"} <= set(api["components"]["schemas"]["Mention"]["properties"])


def test_faulty_requests_are_refused_and_no_text_is_logged(server, clinic):
    as_json = {"Content-Type": "application/json"}
    assert call(f"{server}/notes", {"notes": [{"text": "secret " * 150_000}]}).status_code == 413
    chunks = (b" " * 100_001 for _ in range(10))
    assert call(f"{server}/notes", data=chunks, headers=as_json).status_code == 413
    wrong = call(f"{server}/notes?text=secret", {"notes": ["secret"]})
    assert wrong.status_code == 422 and "secret" not in wrong.text
    assert call(f"{server}/notes", data=b'{"secret', headers=as_json).status_code == 422
    assert call(f"{server}/health", headers={"Host": "other.invalid"}).status_code == 400
    assert call(f"{server}/notes", {"notes": [{"text": "secret \ud800 gout {}"}]}).ok
    assert "secret" not in (clinic.parent / "server.log").read_text()
