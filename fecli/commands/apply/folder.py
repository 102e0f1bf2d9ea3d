"""`fecli apply FILES --into DIR`: one output for each input, and one report.

Outputs are made in a hidden folder and then moved into place by the command itself, so a worker
that dies leaves nothing behind, and a failed `--require` can hold them all back.
"""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from fecli.commands.apply.job import Applied, Job
from fecli.commands.common.command import Outcome, Request
from fecli.commands.common.dask import shared_paths, task_map
from fecli.commands.common.outputs import Outputs
from fecli.config.options import DaskOptions, IntoOption, OutputOptions
from fecli.errors import FecliError, UsageError
from fecli.io.atomic import AtomicFiles
from fecli.io.write.options import WriteOptions
from fecli.io.writer import TableWriter
from fecli.options import Options, option
from fecli.pipeline.report import Json
from fecli.progress import track


class FolderOptions(Options, frozen=True):
    """Output"""

    skip_existing: Annotated[
        bool, option("With --into, leave out the inputs whose output is there, to resume.")
    ] = False


@dataclass(frozen=True)
class Folder:
    path: Path
    inputs: list[str]  # those to be done
    existing: list[str]
    cluster: DaskOptions
    writing: WriteOptions

    @classmethod
    def plan(cls, request: Request) -> "Folder | None":
        """None without `--into`."""
        into, cluster = request.get(IntoOption).into, request.get(DaskOptions)
        resume = request.get(FolderOptions).skip_existing
        if into is None:
            if resume or cluster.scheduler:
                flag = "--skip-existing" if resume else "--scheduler"
                raise UsageError(f"{flag} works file by file. Add --into DIR.")
            return None
        if request.get(OutputOptions).output is not None:
            raise UsageError("--output and --into both say where the rows go. Keep one.")
        folder, inputs = Path(into), request.inputs
        _refuse_clashes(folder, inputs, request.get(OutputOptions).report)
        is_done = {path: resume and (folder / _output_name(path)).is_file() for path in inputs}
        existing = [path for path in inputs if is_done[path]]
        left = [path for path in inputs if not is_done[path]]
        return cls(folder, left, existing, cluster, request.get(WriteOptions))

    def fill(self, job: Job, outputs: Outputs) -> Outcome:
        must_wait = bool(outputs.options.require)
        total, files, failed = self._nothing(), [], []
        with TemporaryDirectory(".tmp", ".fecli.", self.path, ignore_cleanup_errors=True) as hidden:
            drafts = Path(hidden).absolute()
            with suppress(OSError):
                shutil.copymode(self.path, drafts)  # for workers that run as another user
            for path, result in self._results(job, drafts):
                if isinstance(result, Applied) and not must_wait:
                    result = self._land(drafts, path) or result
                if isinstance(result, str):
                    failed.append({"input": path, "error": result})
                else:
                    files.append(self._describe(path, result))
                    total = _add(total, path, result)
            report = total.report()
            report.results |= {"files": files, "failed": failed, "existing": self.existing}
            outcome = outputs.finish(report)
            errors = [each["error"] for each in failed]
            if must_wait and not outcome.exit_code:
                errors += filter(None, (self._land(drafts, each["input"]) for each in files))
        exit_code = outcome.exit_code or int(bool(errors))
        return replace(outcome, failures=errors + outcome.failures, exit_code=exit_code)

    def _results(self, job: Job, drafts: Path) -> Iterator[tuple[str, Applied | str]]:
        if not self.inputs:
            return
        paths = shared_paths(self.inputs) if self.cluster.scheduler else self.inputs
        with task_map(self.cluster, paths, [drafts.parent]) as spread:
            attempt = partial(_attempt, job, self.writing, drafts)
            results = spread(attempt, list(zip(self.inputs, paths, strict=True)))
            yield from track(zip(self.inputs, results, strict=True), "Files", len(paths))

    def _land(self, drafts: Path, path: str) -> str | None:
        """Put an input's output in its place, or say why it cannot be."""
        draft, destination = drafts / _output_name(path), self.path / _output_name(path)
        if not os.path.lexists(destination):
            draft.replace(destination)
            return None
        try:
            # What is there may be a link or have a mode, which a plain rename would lose.
            with AtomicFiles() as files, draft.open("rb") as made:
                shutil.copyfileobj(made, files.open(str(destination)))
                files.publish()
        except FecliError as error:
            return str(error)
        draft.unlink()
        return None

    def _nothing(self) -> Applied:
        shape = {"rows": 0, "columns": 0}
        return Applied({"paths": [], **shape}, {"path": str(self.path), **shape}, [], {}, [])

    def _describe(self, path: str, applied: Applied) -> Json:
        indices = [each.describe()["psi"] for each in applied.drift.values()]
        return {
            "input": path,
            "output": str(self.path / _output_name(path)),
            "rows": applied.input["rows"],
            "psi": max((psi for psi in indices if psi is not None), default=None),
            "read_as": applied.input["read_as"],
        }


def _output_name(path: str) -> str:
    """The input's own name, unless it promises a format that is only read."""
    name = Path(Path(path).name)
    return str(name.with_suffix(".csv") if name.suffix.lower() in (".xlsx", ".xlsm") else name)


def _refuse_clashes(folder: Path, inputs: Sequence[str], report: str | None) -> None:
    if not inputs or "-" in inputs:
        raise UsageError("--into names each output after its input. Give files, or use -o.")
    sources = {os.path.realpath(path): path for path in inputs}
    taken = {os.path.realpath(report or folder / "report.json"): "the report"}
    for path in inputs:
        output = folder / _output_name(path)
        if (real := os.path.realpath(output)) in sources:
            raise UsageError(f"{output} would replace the input {sources[real]}. Change --into.")
        if real in taken:
            raise UsageError(f"{taken[real]} and {path} would both go to {output}. Rename one.")
        taken[real] = path


def _attempt(
    job: Job, writing: WriteOptions, drafts: Path, spellings: tuple[str, str]
) -> Applied | str:
    """One file's result, or its error. Messages name it as the user did, wherever this runs."""
    typed, path = spellings
    draft = str(drafts / _output_name(path))
    try:
        with AtomicFiles() as files:
            # Suricata and Zeek keep JSON lines in files that end in .json.
            as_if = re.sub(r"(?i)\.json(?=(\.gz|\.bz2|\.zst)?$)", ".jsonl", draft)
            writer = TableWriter(files.open(draft), as_if, writing)
            applied = job.run([path], writer)
            writer.close()
            files.publish()
    except FecliError as error:
        message = str(error).replace(path, typed)
        return message if message.startswith(typed) else f"{typed}: {message}"
    return replace(applied, warnings=[text.replace(path, typed) for text in applied.warnings])


def _add(total: Applied, path: str, one: Applied) -> Applied:
    def joined(before: Json, after: Json) -> Json:
        columns = max(before["columns"], after["columns"])
        return before | {"rows": before["rows"] + after["rows"], "columns": columns}

    read_as = total.input.get("read_as", {})
    if skipped := one.input["read_as"].get("bad_lines"):
        read_as = read_as | {"bad_lines": read_as.get("bad_lines", 0) + skipped}
    steps = [
        _add_counts(before, after) | {"options": after["options"]}
        for before, after in zip(total.steps, one.steps, strict=False)
    ]
    return Applied(
        joined(total.input, one.input)
        | {"paths": [*total.input["paths"], path], "read_as": read_as},
        joined(total.output, one.output),
        steps or one.steps,
        _add_counts(total.drift, one.drift),
        total.warnings + one.warnings,
    )


def _add_counts(before: Any, after: Any) -> Any:
    if isinstance(before, dict):
        return before | after | {k: _add_counts(before[k], after[k]) for k in before if k in after}
    return before if isinstance(before, str | list | None) else before + after
