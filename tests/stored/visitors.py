"""The ways in that need no password. These run in the shell of a stored site."""

from django.test import Client

from annotation.accounts.actions.sign_on import Identity, account_of, attach
from annotation.accounts.models import User
from annotation.participants.actions.links import renew_secret
from annotation.projects.actions.projects import create_project
from annotation.projects.queries import project_named
from skill.board.actions import change_board
from tests.participants.taking_part import Person, answer_to, make_link
from tests.steps import add_texts

IDENTITY = Identity("https://id.example.org", "subject-1", "ada@example.org")


def browser():
    return Client(HTTP_HOST="localhost")


def add():
    """Returns the addresses that were handed out. The participant is simulated, and halfway."""
    project = create_project("recruited")
    add_texts(project, 8)
    link = make_link(project, places=1, questions=0, completion_code="KEPT-CODE")
    person = Person(link, "simulated-participant", browser()).begin()
    person.sync(answer_to(person.sync()["cards"][0]))
    board = change_board(project_named("league"), is_public=True, least_debates=1)
    attach(User.objects.create_user("ada"), IDENTITY)
    resume = f"{person.home}resume/{renew_secret(person.row)}/"
    return {"resume": resume, "board": f"/b/{board.token}/"}


def check(resume, board):
    link = project_named("recruited").study_links.get()
    person = Person(link, "simulated-participant", browser())
    assert person.row.texts == 1
    assert person.client.post(resume).status_code == 302
    assert "KEPT-CODE" in person.finish()
    assert person.row.texts == link.quota
    page = browser().get(board)
    assert page.status_code == 200
    assert ">A.<" in page.text and "Ames" not in page.text
    assert account_of(IDENTITY).username == "ada"
