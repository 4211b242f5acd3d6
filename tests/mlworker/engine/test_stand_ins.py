import pytest

from mlworker.engine import Example, Question, Scorer, train

TOPICS = [f"t{n}" for n in range(25)]


@pytest.mark.parametrize(
    ("question", "yes", "no"),
    [(Question("cost"), True, False), (Question("cost", ("high", "low"), "low"), "high", "low")],
)
def test_a_persons_labels_outweigh_a_greater_number_of_stand_ins(tmp_path, question, yes, no):
    def labelled(word, label, topics, **fields):
        return [Example(f"{word} {topic}{word[0]}", {"cost": label}, **fields) for topic in topics]

    own = labelled("rise", yes, TOPICS[:10]) + labelled("fall", no, TOPICS[:10])
    made = labelled("rise", no, TOPICS[10:], is_stand_in=True)
    made += labelled("fall", yes, TOPICS[10:], is_stand_in=True)
    train(tmp_path, own + made, [question], model="linear")
    rising, falling = Scorer(tmp_path).score(["rise now", "fall now"])
    assert rising.scores["cost"].mean > 0.5 > falling.scores["cost"].mean
