"""The main job, from outside the checkout. CI also runs it on each kind of install."""

import json
import os

from tests.crawling import addresses_in, crawl
from tests.live_site import ARGUMARK, LiveSite, wait_for
from tests.live_study import LiveStudy, write_corpus
from tests.tiny_model import build_tiny_model
from tests.visitor import Visitor

INSTALLED = os.environ.get("ARGUMARK_TEST_COMMAND")
# Loaded by each of the site's processes. It reports any use of a host other than this one.
LISTENER = """
import sys

def listen(event, arguments):
    if event in ("socket.getaddrinfo", "socket.connect"):
        host = arguments[0] if event == "socket.getaddrinfo" else arguments[1][0]
        # waitress parses its default address, 0.0.0.0, even when it is given a socket.
        if host not in ("127.0.0.1", "localhost", "0.0.0.0"):
            print("Contacted", host, file=sys.stderr)

sys.addaudithook(listen)
print("Listening", file=sys.stderr)
"""


def test_a_study_goes_from_upload_to_export_and_the_sample_opens(tmp_path):
    corpus = write_corpus(tmp_path / "corpus.csv", 240, labelled=180)
    model = build_tiny_model(tmp_path / "model", ["They we to did never repair road"])
    (tmp_path / "sitecustomize.py").write_text(LISTENER)
    command = [INSTALLED] if INSTALLED else ARGUMARK
    with LiveSite(tmp_path, command, PYTHONPATH=str(tmp_path), ARGUMARK_WEB_PROCESSES="2") as site:
        site.start()
        if INSTALLED:
            assert "site-packages" in site.python("import argumark; print(argumark.__file__)")
        newcomer = Visitor(site.url).sign_up(site.first_admin_link, "ada")
        newcomer.post("/sample/").raise_for_status()

        study = LiveStudy(site)
        assert study.result(study.start_import(corpus))["added"] == 240
        # Twice, because a worker that has run torch once must be able to run it again.
        runs = [study.result(study.post("runs/", model=str(model), seed=n))["run"] for n in (0, 1)]
        study.result(study.post("routings/", run=runs[1]))
        (annotator,) = study.annotators
        annotator.wanted["queue"] = "annotate"
        assert annotator.answer(3)

        exported = [json.loads(line) for line in site.run("export", "study").stdout.splitlines()]
        assert len(exported) == 240
        assert sum(row["labels"]["desire"] is not None for row in exported) == 180
        assert len(site.run("predict", "study", corpus).stdout.splitlines()) == 240

        wait_for(lambda: "hx-trigger" not in newcomer.page("/p/sample/jobs/"), "the sample")
        assert "Failed" not in newcomer.page("/p/sample/jobs/")
        pages = dict(crawl(newcomer.html_at, ["/", "/api/docs/"], most_of_one_path=1))
        assert len(pages) > 30
        named = {each for page in pages.values() for each in addresses_in(page, "src", "href")}
        static_files = [each for each in named if each.startswith("/static/")]
        assert len(static_files) > 5
        assert [each for each in static_files if not newcomer.get(each).is_success] == []
        assert "Traceback" not in site.log()
        assert (site.log().count("Listening"), site.log().count("Contacted")) == (5, 0)
