"""The folder of an annotation: whose files it holds, what they were made from, and who is working in it."""

import hashlib
import json
import logging
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pvgenome._atomic import write_atomically
from pvgenome._errors import InputError
from pvgenome._shipped import DATA, PACKAGE

_log = logging.getLogger(__name__)

_WORK, _MANIFEST, _LOCK = ".work", ".inputs.json", ".lock"
_PROGRAM, _FILES, _STALE = "version of pvgenome", "files", "files of the run before"
_CURE = "Choose another -o, or add --force to replace it."


class InputFile:
    """A file that is known by its content, and must keep it."""

    def __init__(self, kind: str, path: Path) -> None:
        if not path.is_file():
            why = "must be a file, as it is read twice" if path.exists() or str(path) == "-" else "does not exist"
            raise InputError(f"The {kind} {path} {why}. Give the path of a FASTA file, which may be compressed.")
        self._kind, self.path = kind, path
        self._status = self._current_status()
        self.digest = _digest(path)

    @contextmanager
    def unchanged(self) -> Iterator[Path]:
        """For a block that reads it. A change is reported in place of whatever error it caused."""
        status = self._current_status()
        is_same = status == self._status or (status and _digest(self.path) == self.digest)
        try:
            if not is_same:
                raise self._changed()
            yield self.path
        except Exception:
            if self._current_status() != status:
                raise self._changed() from None
            raise
        if self._current_status() != status:
            raise self._changed()

    def _current_status(self) -> tuple[int, ...]:
        if not self.path.is_file():
            return ()
        status = self.path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _changed(self) -> InputError:
        cure = "Put it back and add --resume, or add --force to start again."
        return InputError(f"The {self._kind} {self.path} was changed or removed during the run. {cure}")


class AnnotationFolder:
    """Keeps a run from replacing what it did not write, and from using what another run left.

    Its manifest says what the folder's work was made from and, once that is finished, the digest of each result.

    Args:
        path: The folder.
        names: Those of the results.
        inputs: What the results depend on, besides pvgenome itself, by the names that messages use.
        force: Whether anything in the way may be replaced.
    """

    def __init__(self, path: Path, names: Sequence[str], inputs: Mapping[str, object], *, force: bool) -> None:
        self.path, self.work, self._names, self._force = path, path / _WORK, names, force
        self._inputs = {_PROGRAM: _program_digest(), **inputs}
        self._whole, self._shard = ExitStack(), ExitStack()

    @contextmanager
    def locked(self, shard: tuple[int, int]) -> Iterator[None]:
        """A run has the folder to itself. A shard waits for its turn, and has it until it calls ``share``."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file. Give -o a folder.")
        self.path.mkdir(parents=True, exist_ok=True)
        with self._whole, self._shard:
            self._whole.enter_context(self._acquired(self.path / _LOCK, wait=shard[1] > 1))
            if shard[1] == 1:
                self._refuse_running_shards()
            yield

    def share(self, shard: tuple[int, int]) -> None:
        """Let other shards in. A lock of this shard's own keeps out all that would remove its work."""
        self._shard.enter_context(self._acquired(self.work / f"shard-{shard[0]}-of-{shard[1]}{_LOCK}", wait=False))
        self._whole.close()

    def has_finished(self, *, resume: bool) -> bool:
        """Whether it holds all results of these inputs, which the user may have edited since."""
        manifest = self._manifest()
        if not resume or self._differences(manifest) or not manifest.get(_FILES):
            return False
        return all((self.path / name).exists() for name in self._names) and not (self._force and self._not_its_own())

    def start(self, *, resume: bool) -> None:
        """Make the folder for the work. What it holds stays only if it is to be resumed, and is of these inputs."""
        manifest, begun = self._manifest(), self.work.exists()
        changed = self._differences(manifest)
        if begun and not manifest:
            raise InputError(f"{self.work} is not a run's, and is in the way. Move it, or choose another -o.")
        if begun and (changed or not resume):
            self._refuse_running_shards()
            _log.info("The unfinished work is of another %s, so the run starts afresh.", (*changed, "run")[0])
            shutil.rmtree(self.work)
        if changed:
            self._write_manifest({}, self._stale())
        self.work.mkdir(exist_ok=True)

    def discard_work(self) -> None:
        """Remove what there is to resume."""
        shutil.rmtree(self.work)

    def publish(self) -> None:
        """Move the results out of the work. However this is stopped, the folder never holds results of two runs."""
        if not self._force:
            self._refuse_foreign_files()  # which may have appeared since the start
        digests = {name: _digest(self.work / name) for name in self._names}
        for name in {*self._names, *self._stale()}:
            (self.path / name).unlink(missing_ok=True)
        self._write_manifest(digests, {})
        for name in self._names:
            (self.work / name).replace(self.path / name)
        self.discard_work()

    def refuse_losses(self, sources: Sequence[Path], *, resume: bool) -> None:
        """Refuse to start where that would lose one of the ``sources`` or, without force, anything else."""
        manifest = self._manifest()
        changed, held = self._differences(manifest), [name for name in self._names if (self.path / name).exists()]
        for name in held:
            if any(map((self.path / name).samefile, sources)):
                raise InputError(f"{self.path} already holds {name}, which is an input. Choose another -o.")
        if self._force:
            return
        if held and not resume:
            raise InputError(f"{self.path} already holds {held[0]}. {_CURE}")
        # Another version's unfinished work is of no use to this one, and so is no loss.
        unfinished = bool(manifest) and self.work.exists() and _PROGRAM not in changed
        if changed and (unfinished or (held and manifest)):
            raise InputError(f"{self.path} holds a run with another {changed[0]}. {_CURE}")
        if unfinished and not resume:
            raise InputError(f"{self.path} holds an unfinished run. Add --resume to go on, or choose another -o.")
        self._refuse_foreign_files()

    def _refuse_foreign_files(self) -> None:
        if names := self._not_its_own():
            raise InputError(f"{self.path} already holds {names[0]}, which was edited or is not this run's. {_CURE}")

    def _stale(self) -> dict[str, str]:
        """The digests of the results of an earlier run that this one does not write, unless they were edited since."""
        written = self._manifest().get(_STALE, {}) | self._manifest().get(_FILES, {})
        paths = (
            path for path in self.path.iterdir() if path.name in written.keys() - {*self._names} and path.is_file()
        )
        return {path.name: written[path.name] for path in paths if _digest(path) == written[path.name]}

    def _not_its_own(self) -> list[str]:
        written, paths = self._manifest().get(_FILES, {}), (self.path / name for name in self._names)
        held = (path for path in paths if path.exists() or path.is_symlink())
        return [path.name for path in held if not path.is_file() or written.get(path.name) != _digest(path)]

    def _refuse_running_shards(self) -> None:
        for path in self.work.glob(f"shard-*{_LOCK}"):
            with self._acquired(path, wait=False):
                pass

    def _acquired(self, path: Path, *, wait: bool) -> Any:
        try:
            return FileLock(path).acquire(blocking=wait)
        except Timeout:
            who = "run" if path.name == _LOCK else f"run, {path.stem.replace('-', ' ')},"
            raise InputError(f"Another {who} is writing to {self.path}. Wait for it, or choose another -o.") from None

    def _differences(self, manifest: dict[str, Any]) -> list[str]:
        return [name for name, value in self._inputs.items() if manifest.get(name) != value]

    def _manifest(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.path / _MANIFEST).read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return {}

    def _write_manifest(self, digests: dict[str, str], stale: dict[str, str]) -> None:
        write_atomically(self.path / _MANIFEST, json.dumps({**self._inputs, _FILES: digests, _STALE: stale}).encode())


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _program_digest() -> str:
    """Of the package's code and tables, and of the segmenter. The version's number stays while those change."""
    paths = [*sorted(PACKAGE.rglob("*.py")), *sorted(PACKAGE.glob("*/*.tsv")), DATA / "segmenter.safetensors"]
    return hashlib.sha256("".join(map(_digest, paths)).encode()).hexdigest()
