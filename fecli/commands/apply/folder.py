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
from typing import Annotated, Any, NamedTuple

from fecli.commands.apply.destinations import changed_at, is_up_to_date, output_name, refuse_clashes
from fecli.commands.apply.job import Applied, Job
from fecli.commands.common.command import Outcome, Request
from fecli.commands.common.dask import shared_paths, task_map
from fecli.commands.common.outputs import Outputs
from fecli.config.options import DaskOptions, IntoOption, OutputOptions
from fecli.data import ReadOptions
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
        bool, option("With --into, leave out the inputs whose output is up to date.")
    ] = False


@dataclass(frozen=True)
class Folder:
    path: Path
    inputs: list[str]  # those to be done
    existing: list[str]
    outputs: dict[str, Path]  # for all inputs, in their order
    cluster: DaskOptions
    writing: WriteOptions

    @classmethod
    def plan(cls, request: Request, shared: Sequence[str], is_one_log: bool) -> "Folder | None":
        """None without `--into`. Each output depends on the `shared` files.

        In one log, it depends on the inputs before its own too.
        """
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
        if not inputs or "-" in inputs:
            raise UsageError("--into names each output after its input. Give files, or use -o.")
        encoding = request.get(ReadOptions).encoding
        outputs = [(path, folder / output_name(path, encoding)) for path in inputs]
        refuse_clashes(outputs, shared, request.get(OutputOptions).report or folder / "report.json")
        left: list[str] = []
        existing: list[str] = []
        newest = changed_at(shared)
        for path, output in outputs:
            changed = max(newest, changed_at([path]))
            (existing if resume and is_up_to_date(output, changed) else left).append(path)
            newest = changed if is_one_log else newest
        return cls(folder, left, existing, dict(outputs), cluster, request.get(WriteOptions))

    def fill(self, job: Job, outputs: Outputs) -> Outcome:
        must_wait = bool(outputs.options.require)
        total, files, failed = self._nothing(), [], []
        with TemporaryDirectory(".tmp", ".fecli.", self.path, ignore_cleanup_errors=True) as hidden:
            drafts = Path(hidden).absolute()
            land = partial(self._land, drafts, drafts.stat().st_mtime_ns)
            with suppress(OSError):
                shutil.copymode(self.path, drafts)  # for workers that run as another user
            for path, result in self._results(job, drafts):
                if isinstance(result, Applied) and not must_wait:
                    result = land(path) or result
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
                errors += filter(None, (land(each["input"]) for each in files))
        exit_code = outcome.exit_code or int(bool(errors))
        return replace(outcome, failures=errors + outcome.failures, exit_code=exit_code)

    def _results(self, job: Job, drafts: Path) -> Iterator[tuple[str, Applied | str]]:
        if not self.inputs:
            return
        typed = [*job.history, *self.outputs]
        paths = shared_paths(typed) if self.cluster.scheduler else typed
        places = {name: at for at, name in enumerate(typed)}
        tasks = [
            _Task(name, paths[at], paths[:at] if job.history else [], drafts / output.name)
            for name in self.inputs
            for at, output in [(places[name], self.outputs[name])]
        ]
        with task_map(self.cluster, [task.path for task in tasks], [drafts.parent]) as spread:
            results = spread(partial(_attempt, job, self.writing), tasks)
            yield from track(zip(self.inputs, results, strict=True), "Files", len(tasks))

    def _land(self, drafts: Path, started: int, path: str) -> str | None:
        """Put an input's output in its place, or say why it cannot be.

        It gets the time when the run `started`, so that rows appended meanwhile count as newer.
        """
        destination = self.outputs[path]
        draft = drafts / destination.name
        if not os.path.lexists(destination):
            draft.replace(destination)
        elif error := self._overwrite(draft, destination):
            return error
        with suppress(OSError):  # it may be another user's
            os.utime(destination, ns=(started, started))
        return None

    def _overwrite(self, draft: Path, destination: Path) -> str | None:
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
            "output": str(self.outputs[path]),
            "rows": applied.input["rows"],
            "psi": max((psi for psi in indices if psi is not None), default=None),
            "read_as": applied.input["read_as"],
        }


class _Task(NamedTuple):
    typed: str
    path: str
    history: list[str]
    draft: Path


def _attempt(job: Job, writing: WriteOptions, task: _Task) -> Applied | str:
    """One file's result, or its error. Messages name it as the user did, wherever this runs."""
    typed, path, draft = task.typed, task.path, str(task.draft)
    try:
        with AtomicFiles() as files:
            # Suricata and Zeek keep JSON lines in files that end in .json.
            as_if = re.sub(r"(?i)\.json(?=(\.gz|\.bz2|\.zst)?$)", ".jsonl", draft)
            writer = TableWriter(files.open(draft), as_if, writing)
            applied = replace(job, history=task.history).run([path], writer)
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
        _add_counts(total.alerts, one.alerts),
    )


def _add_counts(before: Any, after: Any) -> Any:
    if isinstance(before, dict):
        return before | after | {k: _add_counts(before[k], after[k]) for k in before if k in after}
    return before if isinstance(before, str | list | None) else before + after
