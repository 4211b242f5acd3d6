"""Every kind of job. Handlers are named, not imported, so that the site never loads torch."""

from annotation.jobs.kinds import JobKind, Lane

JOB_KINDS: dict[str, JobKind] = {
    "counts": JobKind(
        "Bringing the figures up to date",
        Lane.DATA,
        "annotation.quality.actions.count_in_background",
    ),
    "queue-again": JobKind(
        "Queueing items again",
        Lane.DATA,
        "annotation.study.guidelines.actions.guidelines.queue_again_in_background",
    ),
    "settle-again": JobKind(
        "Settling items again",
        Lane.DATA,
        "annotation.study.guidelines.actions.changing.settle_in_background",
    ),
    "count-votes": JobKind(
        "Counting the votes", Lane.DATA, "annotation.labelling.votes.actions.count_in_background"
    ),
    "train": JobKind("Training the machine", Lane.MACHINE, "mlworker.actions.training.train"),
    "train_fold": JobKind("Training a fold", Lane.MACHINE, "mlworker.actions.training.train_fold"),
    "score": JobKind("Scoring eval and heldout", Lane.MACHINE, "mlworker.actions.scoring.score"),
    "score_chunk": JobKind("Scoring a chunk", Lane.MACHINE, "mlworker.actions.scoring.score_chunk"),
    "draw-round": JobKind("Drawing a round", Lane.MACHINE, "mlworker.actions.drawing.draw_round"),
    "draw-sample": JobKind("Drawing a sample", Lane.MACHINE, "mlworker.actions.sampling.draw"),
    "score-corpus": JobKind("Scoring the corpus", Lane.MACHINE, "mlworker.actions.sampling.score"),
    "score-corpus-chunk": JobKind(
        "Scoring a chunk", Lane.MACHINE, "mlworker.actions.corpus_scores.score_chunk"
    ),
    "route": JobKind("Handing out heldout", Lane.DATA, "mlworker.actions.routing.route"),
    "audit": JobKind(
        "Moving an audit on",
        Lane.DATA,
        "annotation.labelling.audits.actions.advance_in_background",
    ),
    "llm-label": JobKind("Asking the LLM", Lane.LLM, "mlworker.llm.actions.labelling.label"),
    "llm-write": JobKind("Writing examples", Lane.LLM, "mlworker.llm.actions.writing.write"),
    "measure": JobKind(
        "Measuring a machine", Lane.DATA, "mlworker.actions.measuring.measure_machine"
    ),
    "sample": JobKind("Loading the sample", Lane.DATA, "argumark.sample.load_sample"),
    "import": JobKind(
        "Importing", Lane.DATA, "annotation.importing.actions.corpus_uploads.import_in_background"
    ),
    "plan-import": JobKind(
        "Checking every row",
        Lane.DATA,
        "annotation.importing.actions.corpus_uploads.plan_in_background",
    ),
    "take-back": JobKind(
        "Taking an import back", Lane.DATA, "annotation.importing.actions.taking_back.take_back"
    ),
    "release": JobKind(
        "Making a release", Lane.DATA, "annotation.publishing.actions.releases.make_release"
    ),
    "erase-project": JobKind(
        "Erasing the data", Lane.DATA, "annotation.study.deletion.actions.erase_project"
    ),
    "import-debates": JobKind(
        "Importing debates", Lane.DATA, "skill.importing.actions.uploads.import_in_background"
    ),
    "plan-import-debates": JobKind(
        "Checking every debate", Lane.DATA, "skill.importing.actions.uploads.plan_in_background"
    ),
    "rate-debaters": JobKind(
        "Rating the debaters", Lane.DATA, "skill.ratings.actions.rating.rate_in_background"
    ),
    "send-sentences": JobKind(
        "Sending sentences to annotation",
        Lane.DATA,
        "skill.debates.actions.sentences.send_in_background",
    ),
    "type-sentences": JobKind(
        "Finding debaters’ types",
        Lane.MACHINE,
        "skill.debates.actions.sentences.label_in_background",
    ),
}
