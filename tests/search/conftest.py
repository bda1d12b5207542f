import pytest

from ripplecast.errors import has_extra
from tests.tiny_bert import write_tiny_bert


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    if not has_extra("semantic"):
        pytest.skip("needs the semantic extra")
    return str(write_tiny_bert(tmp_path_factory.mktemp("bert")))
