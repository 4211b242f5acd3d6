"""Django finds an app's models through this module. Import each from its feature."""

import annotation.accounts.models
import annotation.analyses.models
import annotation.common.models
import annotation.corpus.models
import annotation.importing.models
import annotation.jobs.models
import annotation.labelling.adjudication.models
import annotation.labelling.audits.models
import annotation.labelling.checks.models
import annotation.labelling.machines.models
import annotation.labelling.models
import annotation.labelling.review.models
import annotation.labelling.scores.models
import annotation.labelling.votes.models
import annotation.participants.models
import annotation.projects.models
import annotation.publishing.models
import annotation.quality.models
import annotation.questions.models
