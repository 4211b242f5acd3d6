"""docker-compose.yml's own commands and health checks, run as plain processes."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest
import yaml

from tests.faults.checks import assert_whole, values
from tests.faults.tripwires import Tripwire
from tests.live_site import wait_for
from tests.live_study import LiveStudy, write_corpus

ROOT = Path(__file__).parents[2]
COMPOSE = (ROOT / "docker-compose.yml").read_text()


@pytest.mark.skipif(
    not (shutil.which("docker-compose") or os.environ.get("ARGUMARK_TEST_COMPOSE")),
    reason="It takes docker-compose, though no Docker engine.",
)
def test_dot_env_reaches_every_process_and_can_reserve_a_gpu(tmp_path):
    for path in ROOT.glob("docker-compose*.yml"):
        shutil.copy(path, tmp_path)
    passed = {"HF_TOKEN": "hf_example", "HF_HUB_OFFLINE": "1", "ARGUMARK_SECRET_KEY": "secret"}
    passed |= {"ARGUMARK_DEVICE": "cuda", "ARGUMARK_PRECISION": "float32"}
    others = {"POSTGRES_PASSWORD": "example", "ARGUMARK_HOME": "/elsewhere"}
    others |= {"COMPOSE_FILE": "docker-compose.yml:docker-compose.gpu.yml"}
    lines = [f"{name}={value}\n" for name, value in (passed | others).items()]
    (tmp_path / ".env").write_text("".join(lines))
    command = ["docker-compose", "--profile=llm", "config", "--format=json"]
    config = subprocess.check_output(command, cwd=tmp_path, env={"PATH": os.environ["PATH"]})
    services = json.loads(config)["services"]
    for name in ("web", "data-worker", "machine-worker", "llm-worker"):
        assert (
            services[name]["environment"].items() >= (passed | {"ARGUMARK_HOME": "/data"}).items()
        )
    (device,) = services["machine-worker"]["deploy"]["resources"]["reservations"]["devices"]
    assert device["capabilities"] == ["gpu"]


@pytest.mark.first_start
def test_the_compose_file_runs_a_study_over_several_workers(team, postgresql, redis):
    local = {"0.0.0.0": "127.0.0.1", "8000": team.port, "5432": postgresql.port, "6379": redis.port}

    def localised(words):
        pattern = "|".join(map(re.escape, local))
        return [re.sub(pattern, lambda found: str(local[found[0]]), word) for word in words]

    def is_healthy(service):
        command = localised(service["healthcheck"]["test"][1:])
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        environment = team.environment | {"PATH": path}
        return subprocess.run(command, env=environment, capture_output=True).returncode == 0

    services = yaml.safe_load(COMPOSE)["services"]
    assert not is_healthy(services["web"])
    # Together, on an empty database, and with the machine worker scaled to two.
    processes = [
        team.spawn(*localised(services[name]["command"])[1:])
        for name in ("web", "data-worker", "machine-worker", "machine-worker")
    ]
    wait_for(lambda: "first-admin" in team.log(), "the web process")
    for name, service in services.items():
        wait_for(lambda service=service: is_healthy(service), f"{name} to be healthy")

    study = LiveStudy(team)
    wait_for(lambda: study.admin.get("/healthz").json()["workers"]["machine"] == 2, "both workers")
    study.result(study.start_import(write_corpus(team.folder / "corpus.csv", 300, labelled=120)))

    # One worker stalls in the first fold, the other does the rest, and then the first is killed.
    stalling = Tripwire(team, "Training fold 1 of", "pause")
    job = study.post("runs/", model="linear")
    stalling.wait()
    with psycopg.connect(team.environment["DATABASE_URL"], autocommit=True) as database:

        def workers_of_folds(status):
            query = "SELECT worker FROM annotation_job WHERE kind = 'train_fold' AND status = %s"
            return [worker for (worker,) in database.execute(query, [status])]

        wait_for(lambda: len(workers_of_folds("done")) == 4, "the other folds")
        (stalled,) = workers_of_folds("running")
    next(each for each in processes if stalled.startswith(f"{each.pid}@")).kill()
    stalling.release()
    study.result(job)

    folds = "Job.objects.filter(kind='train_fold').order_by('id')"
    assert values(study, f"[fold.attempt for fold in {folds}]") == [[2, 1, 1, 1, 1]]
    assert_whole(study)
    assert "Traceback" not in team.log()
    team.stop()
    assert not is_healthy(services["data-worker"])
