"""The check of a program that is not ours, whose output `cnw.importers` reads."""

from collections.abc import Iterable
from pathlib import Path

from reframe.core.builtins import run_before
from reframe.core.exceptions import SanityError, SkipTestError

from cnw import importers
from cnw.checks import session
from cnw.checks.job import JobCheck
from cnw.checks.verdicts import require, require_all
from cnw.outside import built, installed
from cnw.results.schema import Measurement


class OutsideCheck(JobCheck):
    version = ""  # of a program that prints none

    def report(self, record: session.Job) -> bytes:
        """What holds the figures: the first of the kept files, or else the standard output."""
        if not self.kept_files:
            return record.collect()[0]
        require(self.kept_files[0] in record.kept, f"the job wrote no {self.kept_files[0]}")
        return record.kept[self.kept_files[0]]

    def expected(self) -> Iterable[tuple[str, int | None]]:
        """Each case and size of message that the options ask for."""
        raise NotImplementedError

    @run_before("setup")
    def note_users_options(self) -> None:
        self._has_users_options = bool(self.executable_opts)

    def measure(self, record: session.Job) -> list[Measurement]:
        reading = importers.read(self.report(record))
        record.version = reading.version or self.version or "unknown"
        require(not reading.problems, "; ".join(reading.problems))
        require(
            reading.ranks in (None, self.num_tasks),
            f"the program counts {reading.ranks} ranks, and the job has {self.num_tasks}",
        )
        if not self._has_users_options:
            found = ((each.case, each.message_bytes) for each in reading.measurements)
            require_all(map(_in_words, self.expected()), map(_in_words, found))
        return reading.measurements


class BuiltCheck(OutsideCheck):
    """Of a program that is built here when first needed."""

    recipe: built.Recipe
    is_for_cluster = False  # since it is built with the nodes' MPICH

    def locate(self) -> Path:
        if self.is_dry_run():
            return Path(self.recipe.program)
        program, self.version = built.provide(self.recipe)
        return program


class InstalledCheck(OutsideCheck):
    """Of the site's package that the subclass is named after. Without it the case is skipped."""

    def program_name(self) -> str:
        raise NotImplementedError

    def locate(self) -> Path:
        name = type(self).__name__
        prefix = self.current_partition.extras["prefixes"][name]
        try:
            return installed.PACKAGES[name].find(self.program_name(), prefix)
        except installed.AbsentError as error:
            if name in session.current().choices.required:
                raise SanityError(f"{name} is required, but {error}") from None
            session.current().absent.setdefault(name, str(error))
            raise SkipTestError(str(error)) from None


def chosen(
    found: list[Measurement], case: str, metric: str, size: int | None = None
) -> list[Measurement]:
    """The samples of one figure, for a headline."""
    wanted = case, metric, size
    return [each for each in found if (each.case, each.metric, each.message_bytes) == wanted]


def _in_words(result: tuple[str, int | None]) -> str:
    case, size = result
    return case if size is None else f"{case} of {size} bytes"
