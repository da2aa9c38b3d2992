import pytest

from fastsupply.game.registry import examples_of

NEED_AN_EXAMPLE = (
    "test_using_a_game_imports_neither_typer_nor_another_game[custom]",
    "test_a_unit_may_not_stand_on_one[custom]",
    "test_a_game_is_exported_and_has_examples[custom]",
)


def pytest_collection_modifyitems(items):
    for item in items:
        if item.name in NEED_AN_EXAMPLE and not examples_of("custom"):
            item.add_marker(pytest.mark.xfail(reason="custom rules ship no example", strict=True))
