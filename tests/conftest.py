import pytest

pytest.register_assert_rewrite("world")


@pytest.fixture
def world(tmp_path):
    from world import World

    made = World(tmp_path)
    yield made
    made.close()
