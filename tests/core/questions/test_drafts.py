"""What the window shows first must not be taken back by the whole answer."""

import pytest
from support import EXAMPLES, opened

from inspector.core.questions.arguments import Arguments
from inspector.core.questions.savings import Savings
from inspector.core.questions.sizes import Sizes


def both(question, path, *columns):
    build = opened(path)
    return [list(answer.table.fields(*columns)) for answer in (question.draft(build), question.ask(build))]


def test_a_draft_of_the_arguments_is_their_first_rows():
    draft, whole = both(Arguments(), EXAMPLES / "stencil.fatbin", "family", "argument", "value", "effect")
    assert 0 < len(draft) < len(whole) and draft == whole[: len(draft)]


def test_a_draft_of_the_savings_has_the_exact_cuts():
    draft, whole = both(Savings(), "libspills.so", "action", "target", "file_bytes")
    assert len(draft) == 3 and draft == [cut for cut in whole if cut in draft]


@pytest.mark.parametrize("by", ["family", "arch", "category"])
def test_a_draft_of_the_sizes_has_every_byte(by):
    draft, whole = both(Sizes(by=by), "libspills.so", "stored_bytes")
    assert sum(size for (size,) in draft) == sum(size for (size,) in whole) > 0
