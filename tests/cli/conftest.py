import shlex

import pytest

from consistency.cli.main import run


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(capsys):
    def call(line):
        code = run(shlex.split(line))
        return code, *capsys.readouterr()

    return call
