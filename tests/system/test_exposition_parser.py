"""Every other test trusts the lab's parser to refuse a broken scrape."""

import pytest

from lab.exposition import Exposition, InvalidExposition

HEAD = b"# HELP rdmawatch_a Help.\n# TYPE rdmawatch_a gauge\n"


def test_escapes_are_undone_and_absent_is_not_zero():
    scrape = Exposition(HEAD + rb'rdmawatch_a{text="q\"b\\n\n",port="1"} 0' + b"\n")
    assert scrape.label_values("a", "text") == {'q"b\\n\n'}
    assert scrape.value("a", port=1) == 0
    assert scrape.value("a", port=2) is None


@pytest.mark.parametrize("body, complaint", [
    (b'rdmawatch_a{x="1",y="2"} 1\nrdmawatch_a{y="2",x="1"} 2\n', "duplicate series"),
    (b'rdmawatch_a{x=""} 1\nrdmawatch_a 2\n', "duplicate series"),
    (b'rdmawatch_a{x="\xff"} 1\n', "not UTF-8"),
    (b'rdmawatch_a{x="1",x="2"} 1\n', "repeated label"),
    (b'rdmawatch_a{x="a"b"} 1\n', "malformed"),
    (b'rdmawatch_a{x="\\t"} 1\n', "malformed"),
    (b"rdmawatch_a one\n", "malformed"),
    (b"rdmawatch_a 1", "no final newline"),
    (b"# TYPE rdmawatch_b gauge\nrdmawatch_a 1\n", "outside its family"),
    (b"# TYPE rdmawatch_a gauge\n", "second TYPE"),
    (b"# HELP rdmawatch_a Again.\n", "second HELP"),
])
def test_refuses(body, complaint):
    with pytest.raises(InvalidExposition, match=complaint):
        Exposition(HEAD + body)
