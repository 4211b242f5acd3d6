"""Every kind of job. Handlers are named, not imported, so that the site never loads torch."""

from annotation.jobs.kinds import JobKind, Lane

JOB_KINDS: dict[str, JobKind] = {
    "ledger": JobKind(
        "Bringing the figures up to date",
        Lane.DATA,
        "annotation.actions.ledger.count_in_background",
    ),
    # end of kinds
}
