"""Upload a corpus, wait for its import, and load the project's export into pandas.

    export ARGUMARK_TOKEN=...    # from the site's "API tokens" page
    python examples/upload_and_load.py http://127.0.0.1:8000 "My study" corpus.csv

Needs `requests` and `pandas`.
"""

import argparse
import json
import os
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd
import requests


class Argumark:
    def __init__(self, site: str, token: str) -> None:
        self.root = f"{site.rstrip('/')}/api/v1/"
        self.session = requests.Session()
        self.session.headers["Authorization"] = f"Bearer {token}"

    def send(self, method: str, path: str, **options: Any) -> requests.Response:
        response = self.session.request(method, self.root + path, timeout=300, **options)
        if 400 <= response.status_code < 500:
            sys.exit(f"{response.status_code}: {response.json()['detail']}")
        response.raise_for_status()
        return response

    def find_or_create_project(self, name: str) -> str:
        """Returns the project's slug, by which addresses name it."""
        for project in self.send("GET", "projects/?page_size=1000").json()["results"]:
            if project["name"] == name:
                return project["slug"]
        return self.send("POST", "projects/", json={"name": name}).json()["slug"]

    def import_files(self, slug: str, paths: list[Path]) -> dict[str, Any]:
        with ExitStack() as stack:
            files = [("files", stack.enter_context(path.open("rb"))) for path in paths]
            upload = self.send("POST", f"projects/{slug}/uploads/", files=files).json()
        # upload["preview"] shows how the files were read, and a PATCH can map them otherwise.
        job = self.send("POST", f"projects/{slug}/uploads/{upload['id']}/confirm/").json()
        return self.wait_for(job)

    def wait_for(self, job: dict[str, Any]) -> Any:
        while job["is_active"]:
            if job["progress"]["lacks_worker"]:
                print("Waiting for a worker to start", file=sys.stderr)
            time.sleep(0.5)
            job = self.send("GET", f"projects/{job['project']}/jobs/{job['id']}/").json()
        if job["status"] != "done":
            sys.exit(job["error"] or "The job was cancelled.")
        return job["result"]

    def dataset(self, slug: str) -> pd.DataFrame:
        """A row for each proposition. An unfinished label is missing, and not a no."""
        export = self.send("GET", f"projects/{slug}/export/?format=jsonl", stream=True)
        # Not `read_json`, which would turn the id 007 into 7.
        rows = [json.loads(line) for line in export.iter_lines() if line]
        labels = pd.DataFrame([row["labels"] for row in rows], dtype="boolean")
        return pd.DataFrame(rows, columns=["id", "text", "speaker"]).join(labels).set_index("id")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("site")
    parser.add_argument("project")
    parser.add_argument("files", nargs="+", type=Path)
    options = parser.parse_args()
    token = os.environ.get("ARGUMARK_TOKEN") or sys.exit("Set ARGUMARK_TOKEN to your API token.")

    site = Argumark(options.site, token)
    slug = site.find_or_create_project(options.project)
    result = site.import_files(slug, options.files)
    print(f"Added {result['added']}, unchanged {result['unchanged']}")
    for line in result["rejected"]:
        print(f"Rejected {line['file']}, line {line['line']}: {line['reason']}")
    dataset = site.dataset(slug)
    print(dataset.head().to_string(max_colwidth=40))
    print(dataset.select_dtypes("boolean").agg(["sum", "count"]).T)


if __name__ == "__main__":
    main()
