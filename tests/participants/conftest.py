import pytest

from tests.steps import add_texts


@pytest.fixture
def corpus(project):
    """Twenty texts and one question, with no split and no label."""
    project.types.exclude(key="normative").update(is_retired=True)
    add_texts(project, 20)
    return project
