"""The errors that a user can fix, and the phrases that their messages have in common."""

import difflib
from collections.abc import Collection, Iterable
from itertools import islice


class InputError(ValueError):
    """A file, name or setting that cannot be used. The message names the cause and how to fix it.

    Example:
        >>> import pvgenome
        >>> try:
        ...     pvgenome.load(device="cpus")
        ... except pvgenome.InputError as error:
        ...     print(error)
        Unknown device 'cpus'. Did you mean cpu?
    """


class NotFiniteError(ArithmeticError):
    """A loss or a score came out as NaN or infinity, so there is no result. A lower learning rate usually helps.

    Example:
        >>> import pvgenome
        >>> model = pvgenome.load("SINEs")
        >>> for weight in model.network.head.parameters():
        ...     weight.data *= float("nan")
        >>> try:
        ...     model.predict(["GATTACA" * 9])
        ... except pvgenome.NotFiniteError as error:
        ...     print(error)
        The network gave a score that is not finite. ...
    """


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """A sentence that refuses ``name`` and offers the nearest known names, or all of them if none is near."""
    spelling = {choice.lower(): choice for choice in known}
    near = [spelling[choice] for choice in difflib.get_close_matches(name.lower(), spelling)]
    offer = f"Did you mean {' or '.join(near)}?" if near else f"Choose from {', '.join(spelling.values())}."
    return f"Unknown {kind} {name!r}. {offer}"


def checked_choice(kind: str, name: str, known: Collection[str]) -> str:
    """``name`` in lower case, if that is one of the known names."""
    if name.lower() not in known:
        raise InputError(unknown(kind, name, known))
    return name.lower()


def checked_shard(index: int, count: int) -> tuple[int, int]:
    """The pair, if it names one of ``count`` shards."""
    if not 1 <= index <= count:
        raise InputError(f"There is no shard {index}/{count}. Shards count from 1, as in 1/4 to 4/4.")
    return index, count


def quoted(text: str, width: int = 60) -> str:
    """A user's text for a message: in quotes, shortened, and with control characters escaped."""
    return repr(text if len(text) <= width else text[: width - 3] + "...")


def listed(texts: Collection[str], most: int = 5) -> str:
    """The first few of a user's texts, quoted."""
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(quoted, islice(texts, most))) + more
