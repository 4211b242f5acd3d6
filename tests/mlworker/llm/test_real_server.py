"""Against llama.cpp. The model is tiny, so this shows that the exchange works, and no more."""

import os

import pytest

from annotation.common.errors import Refusal
from annotation.jobs.runner import run_to_end
from annotation.labelling.machines.models import MachineAnswer
from annotation.questions.kinds.scale import Scale
from annotation.questions.options import numbered
from mlworker.llm.actions.consent import agree
from mlworker.llm.actions.endpoint import set_endpoint
from mlworker.llm.actions.labelling import start_labelling
from mlworker.llm.queries.plans import Selection, plan_labelling
from tests.llama_server import PROGRAM, llama_server
from tests.llm_stand_in import KEY
from tests.steps import add_texts

# `.ci/run llm` sets the variable, so that a missing server fails there.
pytestmark = pytest.mark.skipif(
    not (PROGRAM or os.environ.get("ARGUMARK_TEST_LLAMA")),
    reason="llama.cpp's llama-server is not on the PATH. `bash .ci/run llm` fetches it.",
)


def test_a_real_server_answers_within_the_schema(project):
    rating = Scale(numbered(["weak", "fair", "strong"]))
    strength = project.types.create(key="strength", question="How strong is it?", spec=rating)
    strength.guidelines.create(version=1, body="Strong texts give a reason.")
    add_texts(project, ["The mayor said that we should go."])
    selection = Selection("all", ["reported_speech", "strength"])
    with llama_server(KEY) as address:
        set_endpoint(address, "smollm2", "the-wrong-key", side_by_side=2)
        consent = agree(project, 100_000)
        with pytest.raises(Refusal, match="refused the key"):
            run_to_end(start_labelling(project, selection))
        set_endpoint(address, "smollm2", KEY)
        plan = plan_labelling(project, selection)
        expected, most = plan.expected_tokens, plan.most_tokens
        result = run_to_end(start_labelling(project, selection))
    answers = list(MachineAnswer.objects.all())
    assert (result["answered"], result["no_answer"]) == (2, 0)
    assert {(it.type.key, it.probability_from) for it in answers} == {
        *(("reported_speech", "logprobs"), ("strength", ""))
    }
    for each in filter(lambda each: each.probability is not None, answers):
        assert 0 < each.probability < 1
        assert (each.probability > 0.5) == (each.value == "yes")
    consent.refresh_from_db()
    assert (consent.spent, consent.assumed) == (result["tokens"], 0)
    assert expected / 1.5 < consent.spent < min(expected * 1.5, most)
    assert project.machines.get().record["dropped_settings"] == []
