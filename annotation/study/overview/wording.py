"""A step on the Overview, and the steps whose words never change."""

from dataclasses import dataclass, replace

from annotation.projects.models import Role


@dataclass(frozen=True)
class Step:
    title: str
    detail: str
    button: str
    route: str
    # Who can take the step. Others read about it, with no button.
    role: Role = Role.ADMIN
    # Whether the button takes the step itself, instead of leading to a page.
    acts: bool = False
    # Where on the page it leads.
    anchor: str = ""

    @property
    def is_for_readers(self) -> bool:
        return self.route in ("export", "estimates", "quality", "analyses")


IMPORT = Step(
    "Import a corpus",
    "Upload a transcript, a spreadsheet or argument maps. You see a preview first.",
    "Upload a file",
    "imports",
)
ADD_QUESTION = Step(
    "Add a question",
    "Say what annotators are asked of each text. Take a ready-made scheme, or write your own.",
    "Add a question",
    "types",
)
DRAW = Step(
    "Draw a sample",
    "People label a small random sample, which gives each share with an interval.",
    "Go to the sample",
    "estimates-plan",
)
SHARES = Step(
    "Read the shares",
    "Every item has a label, so nothing is left to estimate.",
    "See the analyses",
    "analyses",
)
SPLIT = Step(
    "Split the corpus",
    "Set aside a part for people to label first. The machine learns from it, and sorts the rest.",
    "Split the corpus",
    "split",
)
LONG_WAY = replace(
    SPLIT,
    title="Take the long way",
    detail="Label a larger part in rounds first. Choose this for another language, "
    "or if your guidelines differ much from the ones that came with the questions.",
)
CROWD = Step(
    "Label with a crowd or a class",
    "They come through a study link, with no accounts, and a vote settles their answers.",
    "Make a study link",
    "study-links",
)
MORE_PLACES = Step(
    "Label more of the corpus",
    "Give a link more places, or make another. It takes as many new texts as they can finish.",
    "See the study links",
    "study-links",
)
FIRST_ROUND = Step(
    "Open a round",
    "Annotators label a batch of training propositions without seeing each other's answers.",
    "Go to rounds",
    "rounds",
)
NEXT_ROUND = Step(
    "Discuss the round, then open the next",
    "Go through the disagreements together, and revise the guidelines where they were unclear.",
    "Go to rounds",
    "rounds",
)
ANOTHER_ROUND = Step(
    "Discuss the round",
    "If people often disagreed, revise the guidelines and open another round before you apply k.",
    "Go to rounds",
    "rounds",
)
OPEN_EVAL = Step(
    "Open eval",
    "When the guidelines are final, eval measures agreement and tests the machine.",
    "Go to rounds",
    "rounds",
)
TRAIN = Step(
    "Train the machine",
    "It learns from the training labels, and then scores eval and heldout.",
    "Go to the machine",
    "machine",
)
TRAIN_ON_IMPORTED = Step(
    "Train the machine on the labels that you have",
    "This corpus is partly labelled, so it can skip stage 1.",
    "Go to the machine",
    "machine",
)
CHOOSE_K = Step(
    "Choose k, and hand out the work",
    "Items that the machine scores below k go to the fast review queue, and the rest to annotate.",
    "Choose k",
    "machine",
)
HAND_OUT = Step(
    "Hand out the work",
    "People annotate every item. The machine sends the answers that it doubts to the adjudicator.",
    "Go to the machine",
    "machine",
)
VOTE = Step(
    "Let a vote settle the clear cases",
    "Many disputed items have three answers or more. See how many a vote would leave to decide.",
    "Go to voting",
    "votes",
)
WORKERS = Step(
    "Look at each worker",
    "See who agrees with the rest and who stands out, and add checks with known answers.",
    "See the workers",
    "quality",
    anchor="workers",
)
EXPORT = Step(
    "Export the dataset",
    "Nothing is left to label. Download the labels, or freeze them as a release.",
    "Export",
    "export",
)
RELEASE = replace(
    EXPORT,
    title="Release what is labelled",
    detail="The participants' texts are answered. Download the labels, or freeze a release.",
)
