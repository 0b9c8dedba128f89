import pytest

import usqlpy


@pytest.fixture
def session(tmp_path):
    (tmp_path / "plants.csv").write_text('"basil",4\n"",12\n"dill",7\n')
    with usqlpy.Session(tmp_path) as session:
        session.run('@plants = EXTRACT name string, stock int FROM "/plants.csv" USING Extractors.Csv();')
        yield session
