"""Finds disguised words in unlabelled traffic.

The package isn't called scan, since `camo_datasets.scan` is the function.
"""

from typing import TYPE_CHECKING

from camo_datasets.errors import import_on_first_use
from camo_datasets.scanning.examining import Message, PartialSummary, examine

if TYPE_CHECKING:
    from camo_datasets.scanning.summary import Summary
    from camo_datasets.scanning.tally import merge

__all__ = ["Message", "PartialSummary", "Summary", "examine", "merge"]
# A worker process needs only `examine`.
__getattr__ = import_on_first_use(__name__, {"Summary": "scanning.summary", "merge": "scanning.tally"})
