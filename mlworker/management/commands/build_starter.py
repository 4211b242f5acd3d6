from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db import transaction

from annotation.importing.actions.imports import import_files
from annotation.jobs.commands import ArgumarkCommand
from annotation.projects.actions.projects import create_project
from mlworker.engine.starter import shipped
from mlworker.queries.examples import training_rows


class Command(ArgumarkCommand):
    help = (
        "Rebuild the starter from its examples, and read its k off a file of real, labelled text."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="any corpus that `import` reads")
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("--keep-weights", action="store_true", help="only read k again")

    def handle(self, file: Path, seed: int, keep_weights: bool, **options: Any) -> None:
        with transaction.atomic():
            project = create_project("The starter's real text")
            import_files(project, [str(file)])
            real = [row.as_example() for row in training_rows(project)]
            transaction.set_rollback(True)
        # Imported late: listing the commands should not load torch.
        from mlworker.engine.starter import building

        building.check_real(real)
        if not keep_weights:
            self.stderr.write("Learning from the examples. This takes about ten minutes.")
            building.build(seed)
        building.measure(real)
        self.stdout.write(
            f"Measured on {len(real):,} propositions, and stored in {shipped.FOLDER}."
        )
