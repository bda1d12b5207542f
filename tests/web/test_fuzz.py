"""No request that schemathesis makes up gets a 5xx."""

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode

from ripplecast.web.app import create_app
from tests.web.servers import serving

DESCRIPTION = create_app("unused").openapi()
OPERATIONS = [(path, method) for path, methods in DESCRIPTION["paths"].items() for method in methods]
STARTING_JOBS = ("/api/train", "/api/evaluate", "/api/report")


@pytest.fixture(scope="module")
def schema():
    return schemathesis.openapi.from_dict(DESCRIPTION)


@pytest.fixture(scope="module")
def idle(tmp_path_factory):
    """A server with no posts, whose jobs end at once."""
    with serving(tmp_path_factory.mktemp("fuzzed") / "store") as client:
        yield client


@pytest.mark.parametrize(("path", "method"), OPERATIONS)
def test_no_request_fails_the_server(schema, client, idle, leading, path, method):
    operation, url = schema[path][method], str((idle if path in STARTING_JOBS else client).base_url)
    known = {"post": leading["post_id"], "post_id": leading["post_id"], "model": "auto"}

    @settings(max_examples=10, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(operation.as_strategy() | operation.as_strategy(GenerationMode.NEGATIVE))
    def survives(case):
        for fields in (case.body, case.query):
            if isinstance(fields, dict):  # made-up ids would get no further than a 404
                fields |= {name: value for name, value in known.items() if isinstance(fields.get(name), str)}
        response = case.call(url, timeout=300)
        assert response.status_code < 500, case.as_curl_command()

    survives()
