from itertools import combinations

import pytest

from annotation.labelling.audits.stats import Evidence, Stretch
from benchmarks.audit_limit import Case, simulate


@pytest.mark.parametrize("positives", [1, 2])
def test_the_limit_holds_over_every_order_and_every_look(positives):
    size = {1: 60, 2: 20}[positives]
    orders = [[n in it for n in range(size)] for it in combinations(range(size), positives)]

    def is_ever_wrong(order):
        # The limit is lowest just before a positive.
        looks = (n for n in range(size) if order[n])
        return any(
            Evidence([Stretch(0, 0, order[:n])], size - n).limit() < sum(order[n:]) for n in looks
        )

    assert 0 < sum(map(is_ever_wrong, orders)) <= 0.05 * len(orders)


def test_items_that_were_read_out_of_turn_are_no_evidence():
    assert Evidence([Stretch(900, 0, [])], 100).limit() == 100


def test_an_audit_saves_work_only_where_little_is_hidden():
    good, bad = (simulate(Case(1000, 200, hidden, False), 20) for hidden in (0, 40))
    assert (good.share_seen < 0.4, bad.share_seen > 0.8, bad.misses_target) == (True, True, 0)
