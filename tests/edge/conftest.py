import pytest

pytest.register_assert_rewrite("tests.edge.support")

from tests.edge.support import Tools  # noqa: E402


@pytest.fixture
def tools(home):
    return Tools(home)
