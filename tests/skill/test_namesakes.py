"""Two people of one surname and school, in Tabroom's folders."""

import pytest

from skill.debates.actions.splitting import Share, split_debater
from skill.formats.tabroom.namesakes import Namesakes
from tests.skill.tournaments import HEAD, bring, folder, speakers


def tournament(name, *pairs, rounds=(1, 2), in_turn=False):
    """Each of North's pairs meets a rival in each round, or else each has one round."""
    entries = [f"North,{pair},N {n}" for n, pair in enumerate(pairs)]
    entries += [f"South,Rival{n} & Other{n},S {n}" for n in range(4)]
    files = {"entries.csv": "\n".join(["Institution,Entry,Code", *entries])}
    for number in rounds:
        playing = [number - 1] if in_turn else range(len(pairs))
        rows = (f"N {n},S {(n + number) % 4},{name} {n}{number},Aff,,\n" for n in playing)
        files[f"Round {number}.csv"] = HEAD + "".join(rows)
    return folder(name, files)


def pairs_at(project, name):
    found = speakers(project, side__debate__tournament__name=name, person__institution="North")
    names = [each[0] for each in found]
    return {" & ".join(pair) for pair in zip(names[::2], names[1::2], strict=True)}


def changes(result):
    return result.added, result.updated


def test_entries_that_debate_in_one_round_are_two_people_who_are_followed_by_partner(project):
    season = [
        tournament("One", "Lee & Zhu"),
        tournament("Two", "Ames & Lee", "Lee & Zhu"),
        tournament("Three", "Ames & Lee"),
        tournament("Four", "Bo & Lee", "Ames & Lee"),
        tournament("Five", "Cy & Lee"),
    ]
    result = bring(project, *season)
    assert [pairs_at(project, each.name) for each in season[1:]] == [
        {"Ames & Lee (2)", "Lee & Zhu"},
        {"Ames & Lee (2)"},
        {"Ames & Lee (2)", "Bo & Lee"},
        {"Cy & Lee"},
    ]
    assert [each.rpartition(". ")[2] for each in result.warnings] == ["(Lee of North in Five)"]
    assert changes(bring(project, *reversed(season))) == (0, 0)


def test_a_change_of_partner_between_rounds_is_one_person(project):
    bring(project, tournament("One", "Ames & Lee", "Lee & Zhu", in_turn=True))
    assert pairs_at(project, "One") == {"Ames & Lee", "Lee & Zhu"}


def test_single_debaters_are_followed_by_their_code(project):
    bring(project, tournament("One", "Lee", "Lee"), tournament("Two", "Kim", "Lee"))
    names = [each[0] for each in speakers(project, person__institution="North")]
    assert names == ["Lee", "Lee (2)"] * 2 + ["Kim", "Lee (2)"] * 2


def test_a_third_namesake_is_neither_of_two_siblings(project):
    both = tournament("One", "Lee & Lee", "Ames & Lee")
    bring(project, both)
    assert len({each[0] for each in speakers(project) if each[0].startswith("Lee")}) == 3
    again = bring(project, both)
    assert (changes(again), again.warnings) == ((0, 0), [])


def test_corrected_and_partial_copies_keep_who_is_who(project):
    bring(project, tournament("One", "Ames & Lee", "Lee & Zhu"))
    assert changes(bring(project, tournament("One", "Ames & Lee", "Lee & Abu"))) == (0, 2)
    later = tournament("One", "Ames & Lee", "Lee & Abu", rounds=[2, 3])
    (later / "Round 3.csv").write_text(HEAD + "N 1,S 1,Jo,Aff,,\n")
    (later / "Round 2.csv").unlink()
    assert changes(bring(project, later)) == (1, 0)
    assert pairs_at(project, "One") == {"Ames & Lee", "Lee (2) & Abu"}
    bring(project, tournament("One", "Ames & Li", "Lee & Abu", rounds=[1, 2]))
    assert {"Ames & Li", "Lee & Abu"} <= pairs_at(project, "One")


@pytest.fixture
def stored_as_one(project, monkeypatch):
    path = tournament("One", "Ames & Lee", "Lee & Zhu")
    with monkeypatch.context() as patch:
        patch.setattr(Namesakes, "people_of", lambda self, side: side.people)
        bring(project, path)
    return path


def test_a_tournament_that_is_stored_with_them_as_one_does_not_change(project, stored_as_one):
    assert changes(bring(project, stored_as_one)) == (0, 0)
    bring(project, tournament("Two", "Ames & Lee", "Lee & Zhu"))
    assert pairs_at(project, "Two") == {"Ames & Lee", "Lee (2) & Zhu"}
    assert changes(bring(project, stored_as_one)) == (0, 0)


def test_a_users_own_split_goes_on_deciding(project, stored_as_one):
    lee, zhu = (project.debaters.get(name=name) for name in ("Lee", "Zhu"))
    split_debater(lee, Share([], [zhu.pk], set()), "Jo Lee")
    bring(project, tournament("Two", "Ames & Lee", "Lee & Zhu"))
    assert pairs_at(project, "Two") == {"Ames & Lee", "Jo Lee & Zhu"}


def test_a_hidden_person_does_not_come_back_under_a_number(project, stored_as_one):
    project.debaters.filter(name="Lee").update(is_hidden=True)
    bring(project, tournament("Two", "Ames & Lee", "Lee & Zhu"))
    assert not project.debaters.filter(name="Lee (2)").exists()
