import subprocess
import sys
from dataclasses import fields
from pathlib import Path

from pydantic import TypeAdapter

from pagetext_common.article import FORMATS, Metadata
from pagetext_frontend.model import schemas
from tests.support.namespace import in_namespace
from tests.support.pages import story

# Golden Hill answers a failed page with 500.
CONFIG = """
[[operations]]
include-path = "/1.0/retrievals"
checks.not_a_server_error.expected-statuses = ["2xx", "4xx", "500"]
checks.negative_data_rejection.expected-statuses = ["400"]
checks.positive_data_acceptance.expected-statuses = ["200", "500"]

# Feedbin answers a failed page with 400.
[[operations]]
include-path = "/parser/{client}/{signature}"
checks.positive_data_acceptance.expected-statuses = ["200", "400", "404"]

# A schema cannot say "one of two parameters", nor what a URL is.
[[operations]]
include-name = ["DELETE /1.0/articles", "GET /1.0/snapshots", "GET /1.0/revisions"]
checks.positive_data_acceptance.expected-statuses = ["200", "400", "404"]

# Nor that a revision cannot be refreshed.
[[operations]]
include-name = ["GET /1.0/articles", "GET /1.0/articles/{url}"]
checks.positive_data_acceptance.expected-statuses = ["2xx", "400", "404", "422"]

# Nor can it say which receivers a callback may have.
[[operations]]
include-name = "POST /1.0/articles"
checks.positive_data_acceptance.expected-statuses = ["200", "400"]

# Nor can it say what a CSS selector is.
[[operations]]
include-name = ["GET /1.0/feeds", "POST /1.0/feed-addresses"]
checks.positive_data_acceptance.expected-statuses = ["2xx", "400", "422"]

# Firecrawl answers a pending page with 408.
[[operations]]
include-path = ["/v1/scrape", "/v2/scrape"]
checks.positive_data_acceptance.expected-statuses = ["200", "408", "422"]

[checks]
positive_data_acceptance.expected-statuses = ["2xx", "404", "422"]
"""


def test_the_described_article_is_the_real_one(server, origin):
    assert list(schemas.Article.__annotations__) == [*(field.name for field in fields(Metadata)), *FORMATS]
    answer = {"results": server.batch([origin.add("/a", story("a")), origin.url("/b")], formats=FORMATS)}
    assert TypeAdapter(schemas.Results).validate_python(answer, strict=True) == answer


def test_only_a_server_with_clients_describes_keys(keyed):
    operations = [op for path in keyed.http.get("/openapi.json").json()["paths"].values() for op in path.values()]
    assert len({op["operationId"] for op in operations}) == len(operations)
    assert {name for op in operations for way in op["security"] for name in way} == {"secret", "api_key", "token"}


@in_namespace
def test_schemathesis_finds_nothing(launch, tmp_path):
    server = launch("serve", fetch_allow_networks="")
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json", "--seed", "1"]
    command += ["--max-examples", "15", "--phases", "coverage,fuzzing", "--generation-database", "none"]
    fuzzed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert fuzzed.returncode == 0, fuzzed.stdout + fuzzed.stderr
