"""Upload, preview, confirm, and what came of it."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from annotation.common.files import limits
from annotation.common.files.plan import Fate
from annotation.common.pages.forms import posted
from annotation.corpus.formats.parser import WHOLE_STUDY
from annotation.importing.actions import taking_back
from annotation.importing.actions.corpus_uploads import corpus_uploads
from annotation.importing.queries import (
    imports_of,
    open_uploads,
    row_counts,
    unfinished_jobs,
)
from annotation.importing.views.forms import OptionsForm
from annotation.importing.views.plans import fates_of, plan_context, plan_response
from annotation.jobs.models import Job
from annotation.labelling.machines.actions import checked_name
from annotation.projects.access import project_button, project_form, project_page
from annotation.projects.models import Member, Role
from annotation.questions.kinds.yes_no import NO, YES
from annotation.questions.options import folded

PAGE_SIZE = 50


@project_form(Role.ADMIN)
def imports(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    if request.method == "POST":
        machine = request.POST.get("machine", "").strip()
        options = {"machine": machine and checked_name(machine)}
        received = corpus_uploads.receive(member, request.FILES.getlist("files"), options)
        return redirect("upload", project.slug, received.pk)
    done = imports_of(project).defer("rejected", "warnings")
    page = Paginator(done, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "imports": [(each, row_counts(each)) for each in page],
        "uploads": open_uploads(corpus_uploads.of(project))[:PAGE_SIZE],
        "page": page,
        "jobs": unfinished_jobs(project, taking_back.JOB_KIND),
        "most_bytes": limits.MAX_FILE_BYTES,
    }
    return render(request, "importing/imports.html", context)


@project_form(Role.ADMIN)
def upload(request: HttpRequest, member: Member, upload_id: int) -> HttpResponseBase:
    project = member.project
    shown = get_object_or_404(corpus_uploads.of(project), pk=upload_id)
    if shown.job and shown.job.status == Job.Status.DONE:
        if request.method == "POST":
            messages.info(request, "This upload had already been imported, so nothing changed.")
        return redirect("import", project.slug, shown.job.result["import_id"])
    corpus_uploads.renew_preview(shown)
    form = OptionsForm(posted(request), shown)
    if response := plan_response(request, member, corpus_uploads, form):
        return response
    types = {each.key: each for each in form.types}
    for row in form.preview["rows"]:
        asked = [(types[it["type"]], it["value"]) for it in row["labels"] if it["type"] in types]
        row["marked"] = [
            {"name": each.name, "value": "" if each.spec.is_binary and value == YES else value}
            | {"is_option": each.spec.values_by_name.get(folded(value)) in each.spec.ranks}
            for each, value in asked
            if not (each.spec.is_binary and value == NO)
        ]
    context = plan_context(request, form)
    context["is_whole_study"] = WHOLE_STUDY in form.preview["formats"]
    return render(request, "importing/upload.html", context)


@project_button(Role.ADMIN)
def discard(request: HttpRequest, member: Member, upload_id: int) -> HttpResponse:
    corpus_uploads.discard(get_object_or_404(corpus_uploads.of(member.project), pk=upload_id))
    messages.success(request, "The upload was discarded. Nothing was imported.")
    return redirect("imports", member.project.slug)


@project_page(Role.ADMIN)
def result(request: HttpRequest, member: Member, import_id: int) -> HttpResponse:
    shown = get_object_or_404(imports_of(member.project), pk=import_id)
    counts, outcome = row_counts(shown), shown.outcome
    rows = [each | {"fate": Fate.REJECTED} for each in shown.rejected]
    rows += [*outcome.get(Fate.IN_DOUBT, ()), *outcome.get(Fate.CHANGED, ())]
    notable = sum(counts.get(fate, 0) for fate in (Fate.REJECTED, Fate.IN_DOUBT, Fate.CHANGED))
    context = {
        "import": shown,
        "fates": fates_of(counts),
        "earlier": imports_of(member.project).filter(pk=outcome.get("version_of")).first(),
        "page": Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page")),
        "rows_not_kept": notable - len(rows),
        "obstacle": not shown.taken_back_at and taking_back.obstacle_to_taking_back(shown),
    }
    return render(request, "importing/result.html", context)


@project_button(Role.ADMIN)
def take_back(request: HttpRequest, member: Member, import_id: int) -> HttpResponse:
    taking_back.start_taking_back(get_object_or_404(member.project.imports, pk=import_id), member)
    return redirect("imports", member.project.slug)
