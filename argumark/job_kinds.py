"""Every kind of job. Handlers are named, not imported, so that the site never loads torch."""

from annotation.jobs.kinds import JobKind, Lane  # noqa: F401

JOB_KINDS: dict[str, JobKind] = {
    # end of kinds
}
