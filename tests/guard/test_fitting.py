import pytest

from camo_datasets.guard.readers import Readers
from fitting.guard.examples import check_readers


def test_the_fit_refuses_a_reader_that_its_examples_cant_teach(monkeypatch):
    class Blind:
        def suspects(self, message):
            return []

    def with_a_fourth(self, terms, vocabulary):
        make(self, terms, vocabulary)
        self.all.append(Blind())

    check_readers()
    make = Readers.__init__
    monkeypatch.setattr(Readers, "__init__", with_a_fourth)
    monkeypatch.setattr("fitting.guard.examples._LEVELS", ())
    monkeypatch.setattr("fitting.guard.examples._DRAWINGS", 1)
    with pytest.raises(SystemExit, match="Blind finds none"):
        check_readers()
