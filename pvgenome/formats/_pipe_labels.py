"""FASTA whose headers end in ``|label``, as in the Nucleotide Transformer's tasks."""

import logging
from collections.abc import Iterator
from itertools import chain

from pvgenome._errors import listed
from pvgenome.sequence import Record

_log = logging.getLogger(__name__)


def with_pipe_labels(name: str, records: Iterator[Record], *, expected: bool) -> Iterator[Record]:
    """The records, labelled by the text after their headers' last ``|`` if the file as a whole has that form.

    Databases end headers in the same way, with a name or an accession. So unless labels are ``expected``, they must
    recur or be single digits. A library's own labels take precedence.
    """
    first = next(records)
    if first.label and not _label(first):
        return chain([first], records)
    held = [first, *records]
    labels = list(map(_label, held))
    given = [label for label in labels if label]
    own = [record for record in held if record.label]
    is_library = 2 * len(own) >= len(held) or any("#" in record.id for record in own)
    are_classes = expected or 2 * len(set(given)) <= len(given) or set(given) <= set("0123456789")
    if is_library or 2 * len(given) <= len(held) or not are_classes:
        return iter(held)
    _log.info("The labels of %s are the text after each header's last '|': %s.", name, listed(sorted(set(given))))
    return (record._replace(label=label) for record, label in zip(held, labels, strict=True))


def _label(record: Record) -> str:
    _, mark, label = (record.description if "|" in record.description else record.id).rpartition("|")
    return " ".join(label.split()) if mark else ""
