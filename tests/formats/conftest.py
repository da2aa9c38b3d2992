import pytest


@pytest.fixture
def in_scratch(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
