"""CPU time and peak memory of the skill commands on synthetic leagues of the corpus's size.

    python -m benchmarks.skill_scale results    # 80,000 results among 45,000 debaters
    python -m benchmarks.skill_scale rounds     # as many in tournaments, with judges and points
    python -m benchmarks.skill_scale corpus     # a debates.json of 1.2 GB

Everything is written to a temporary folder. `--share 0.05` makes a league that much smaller.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ARGUMARK = [sys.executable, "-c", "from argumark.cli import main; main()"]


def measure(*arguments: str) -> None:
    started = time.monotonic()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([*ARGUMARK, *arguments], **quiet)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"argumark {' '.join(arguments)} failed.")
    cpu, wall = used.ru_utime + used.ru_stime, time.monotonic() - started
    print(f"{arguments[0]:20} {cpu:6.1f} CPU s {wall:6.1f} s {used.ru_maxrss / 1024:5.0f} MB")


def write_results(path: Path, debates: int, debaters: int) -> None:
    from skill.synthetic.league import Plan, play_league

    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["date", "category", "instigator", "contender", "winner"])
        for number, match in enumerate(play_league(Plan(debates, debaters, years=10)).matches):
            names = [f"debater-{side}" for side in (match.instigator, match.contender)]
            writer.writerow([match.day, f"category-{number % 20}", *names, names[not match.result]])


def write_rounds(path: Path, tournaments: int) -> None:
    from benchmarks.skill_seasons import Season, Simulation

    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        header = ["event", "category", "round", "aff", "neg", "winner"]
        writer.writerow([*header, "judge", "aff speaks", "neg speaks"])
        for match in Simulation(Season(tournaments, size=250)).matches:
            names = [f"debater-{side}" for side in (match.instigator, match.contender)]
            row = [match.event, "open", match.round, *names, names[not match.result]]
            writer.writerow([*row, *match.judges, *(points for (points,) in match.points)])


def time_pages() -> None:
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "argumark.settings"
    django.setup()
    from django.test import Client

    from annotation.accounts.models import User
    from annotation.projects.actions.projects import add_member
    from annotation.projects.models import Project, Role

    project, client = Project.objects.get(), Client(headers={"host": "localhost"})
    client.force_login(add_member(project, User.objects.create_user("admin"), Role).user)
    run = project.league.run
    first, second = run.ratings.filter(category="").order_by("-debates")[:2]
    print(f"{run.summary['rated']:,} rated; the busiest debater has {first.debates:,} debates")
    for page in [
        "",
        "?sort=-elo&page=200",
        f"?search=1&min_debates=2&category={run.summary['categories'][0]}",
        "debates/",
        "debates/?page=1000",
        "debates/?search=123&status=rated",
        f"debates/{project.debates.latest('id').pk}/",
        f"debaters/{first.debater_id}/",
        "debaters/names/?name=12",
        f"head-to-head/?instigator={first.name}&contender={second.name}",
        "evaluation/",
        "import/",
    ]:
        times = []
        for _ in range(3):
            started = time.process_time()
            reply = client.get(f"/p/{project.slug}/skill/{page}")
            times.append(time.process_time() - started)
        print(f"{reply.status_code} {1000 * sorted(times)[1]:5.0f} CPU ms  skill/{page}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["results", "rounds", "corpus"])
    parser.add_argument("--share", type=float, default=1.0)
    given = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    debaters = round(45_000 * given.share)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ARGUMARK_HOME"] = folder
        os.environ.pop("DATABASE_URL", None)
        path = Path(folder) / ("debates.json" if given.kind == "corpus" else "results.csv")
        measure("migrate")
        if given.kind == "results":
            write_results(path, round(80_000 * given.share), debaters)
        elif given.kind == "rounds":
            write_rounds(path, round(103 * given.share))
        else:
            size = [f"--debates={round(78_000 * given.share)}", f"--debaters={debaters}"]
            size += ["--words-per-turn=355"]
            effects = ["--language-effect=0.5", "--improvement=1", "--dropped-share=0.62"]
            measure("synthetic-league", str(path), *size, *effects, "--years=10")
        print(f"{path.name}: {path.stat().st_size / 1e6:,.0f} MB")
        measure("import-debates", "league", str(path))
        for command in ("ratings", "forecasts", "evaluate-forecasts"):
            measure(command, "league", *["--json"] * (command == "ratings"))
        time_pages()


if __name__ == "__main__":
    main()
