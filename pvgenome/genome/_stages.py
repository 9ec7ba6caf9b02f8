"""How the pipeline's stages are run: in memory, or with their results kept for ``--resume`` and shared among shards."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from pvgenome.model import one_thread_each
from pvgenome.stored import AnnotationFolder, WorkFolder

_log = logging.getLogger(__name__)

Advance = Callable[[int], object]
Result = TypeVar("Result")


class Stages:
    """Runs each stage when it is asked to.

    Args:
        scratch: A folder for the stages' own files.
        progress: Given a stage's name and its number of parts, if it has any, returns what it calls as it advances.
    """

    def __init__(self, scratch: Path, progress: Callable[[str, int | None], Advance]) -> None:
        self.scratch, self._progress = scratch, progress

    def once(self, name: str, kind: type[Result], stage: Callable[[Advance], Result]) -> Result:
        """The result of a stage that needs the whole genome."""
        return stage(self._progress(name, None))

    def for_each(
        self, name: str, kind: type[Result], stage: Callable[[int], Result], parts: Sequence[int]
    ) -> dict[int, Result]:
        """The result of each part, in order. A part is worked on by one thread."""
        advance, results = self._progress(name, len(parts)), {}
        with one_thread_each() as pool:
            for part, result in zip(parts, pool.map(stage, parts), strict=True):
                results[part] = result
                advance(1)
        return results


class ShardHasFinished(Exception):
    """Ends the pipeline where it needs the results of the other shards."""


class StoredStages(Stages):
    """Keeps every result in the annotation's work folder, and runs only what that lacks and is this shard's."""

    def __init__(
        self, folder: AnnotationFolder, shard: tuple[int, int], progress: Callable[[str, int | None], Advance]
    ) -> None:
        super().__init__(folder.work, progress)
        self._folder, self._work, self._shard = folder, WorkFolder(folder.work), shard
        self._is_resumed = self._work.has_results

    def once(self, name: str, kind: type[Result], stage: Callable[[Advance], Result]) -> Result:
        if self._work.has(name):
            return self._work.load(name, kind)
        self._work.save(name, result := super().once(name, kind, stage))
        return result

    def for_each(
        self, name: str, kind: type[Result], stage: Callable[[int], Result], parts: Sequence[int]
    ) -> dict[int, Result]:
        """A shard does its share of the first such stage that is unfinished, and then ends."""
        (index, count), missing = self._shard, {part for part in parts if not self._work.has(f"{name} {part}")}
        if count == 1 and self._is_resumed:
            _log.info(f"Resuming: {len(parts) - len(missing):,} of {len(parts):,} parts are done with {name}.")
        if count > 1 and missing:
            self._folder.share(self._shard)
        own = [part for part in parts[index - 1 :: count] if part in missing]
        super().for_each(name, type(None), lambda part: self._work.save(f"{name} {part}", stage(part)), own)
        if count > 1 and missing:
            raise ShardHasFinished
        return {part: self._work.load(f"{name} {part}", kind) for part in parts}
