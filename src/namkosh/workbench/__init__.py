"""Building, checking and describing corpora. Each `namkosh corpus` command is a function here."""

from namkosh.workbench.agreement import agree
from namkosh.workbench.collecting import collect
from namkosh.workbench.converting import convert
from namkosh.workbench.fixing import fix
from namkosh.workbench.label_errors import rank_labels
from namkosh.workbench.leakage import find_leaks
from namkosh.workbench.linting import lint
from namkosh.workbench.splitting import split
from namkosh.workbench.statistics import stats

__all__ = ["agree", "collect", "convert", "find_leaks", "fix", "lint", "rank_labels", "split", "stats"]
