from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.actions.team import hand_on, set_paused, share_evenly
from annotation.errors import Refusal
from annotation.models import Queue, Role, State
from annotation.queries.ledger import current_ledger
from annotation.queries.team import team_progress
from tests.machine import study
from tests.quality.labelling import label_all
from tests.study import join, open_blind, take


@pytest.fixture
def routed(project, first, second):
    study.add(project, study.texts(24), split="heldout")
    study.route(project, None)


def progress(project):
    return team_progress(project, current_ledger(project))


def shares(project):
    return Counter(project.items.filter(state=State.OPEN).values_list("owner__name", flat=True))


def test_shared_work_is_left_to_whoever_has_not_answered_it(project, first, second):
    open_blind(project, 5)
    label_all(first, "nnnnn", seconds=10)
    label_all(second, "nn", seconds=20)
    team = progress(project)
    today = timezone.now().date()
    fast, slow = (person.progress for person in team.people)
    assert (fast.done, fast.left, fast.seconds_left) == (5, 15, 150)
    assert (slow.done, slow.left, slow.seconds_left) == (2, 18, 360)
    assert (fast.finish, slow.finish) == (today + timedelta(3), today + timedelta(9))
    assert (team.progress.left, team.progress.finish, team.stranded) == (33, slow.finish, 0)


def test_work_that_needs_a_missing_colleague_has_no_finish(project, admin, first, client_of):
    open_blind(project, 5)
    label_all(first, "nn", seconds=10)
    team = progress(project)
    assert (team.stranded, team.progress.finish) == (20, None)
    assert "Nobody on the team can give 20" in client_of(admin).get("/p/study/team/").text


def test_a_paused_person_gives_back_what_they_hold(project, admin, first, second, client_of):
    open_blind(project, 1, overlap=1)
    take(first)
    client_of(admin).post(f"/p/study/team/{first.pk}/pause/")
    first.refresh_from_db()
    assert (len(take(first)), len(take(second))) == (0, 1)
    client_of(admin).post(f"/p/study/team/{first.pk}/resume/")
    first.refresh_from_db()
    assert take(first, "desire")


def test_handing_on_divides_open_work_and_leaves_finished_work(project, routed, first, second):
    join(project, "third", Role.ANNOTATOR)
    (done,) = label_all(first, "y", queue=Queue.ANNOTATE)
    take(first, queue=Queue.ANNOTATE)
    before = shares(project)
    set_paused(first, True)
    assert progress(project).stranded == before["first"]
    assert hand_on(first) == before["first"]
    after = shares(project)
    assert after["first"] == 0
    assert after["third"] == pytest.approx(before["first"] / 2, abs=4)
    assert project.items.get(pk=done.item_id).owner == first


def test_work_goes_to_one_chosen_colleague(project, routed, admin, first, second, client_of):
    join(project, "third", Role.ANNOTATOR)
    address = f"/p/study/team/{first.pk}/hand-on/"
    page = client_of(admin).post(address, {"to": second.pk}, follow=True)
    assert shares(project) == {"second": 96}
    assert "Pause first too" in page.text


def test_work_is_never_handed_to_someone_who_cannot_do_it(routed, first, second, researcher):
    with pytest.raises(Refusal, match="researcher cannot take"):
        hand_on(first, [researcher])
    set_paused(second, True)
    with pytest.raises(Refusal, match="Nobody can take"):
        hand_on(first)


def test_a_newcomer_gets_an_even_share_and_a_leaver_none(project, routed, first, second):
    newcomer = join(project, "third", Role.ANNOTATOR)
    first.roles = [Role.RESEARCHER]
    first.save()
    assert take(newcomer, queue=Queue.ANNOTATE) == []
    share_evenly(project)
    assert shares(project) == {"second": 48, "third": 48}
    assert take(newcomer, queue=Queue.ANNOTATE)
