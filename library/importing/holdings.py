"""Which sources hold a record, and whether their withdrawals hide its resource."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from library.corrections import release_corrections
from library.formats.records import Record, Withdrawal
from library.lookups import InArray
from library.models.imports import UNNAMED_ORIGIN, Holding
from library.models.resources import Resource

LIVE = ""
type HoldingRow = tuple[str, str, str | None]
"""(key, origin, withdrawal). A withdrawal of None deletes the holding."""


class HoldingIndex:
    """The holdings of the records `keys`, and the unsaved changes to them."""

    def __init__(self, keys: Collection[str]) -> None:
        self._withdrawals: dict[str, dict[str, str]] = defaultdict(dict)
        self._changes: dict[tuple[str, str], str | None] = {}
        self.load_rows(Holding.objects.filter(InArray("key", keys)).values_list("key", "origin", "withdrawal"))

    @property
    def changed_rows(self) -> list[HoldingRow]:
        return [(key, origin, withdrawal) for (key, origin), withdrawal in self._changes.items()]

    def load_rows(self, rows: Iterable[HoldingRow]) -> None:
        for key, origin, withdrawal in rows:
            if withdrawal is None:
                self._withdrawals[key].pop(origin, None)
            else:
                self._withdrawals[key][origin] = withdrawal

    def is_held_by_other(self, key: str, origin: str) -> bool:
        """Return whether the record `key` is live in another source and unknown to `origin`."""
        return origin not in self._withdrawals[key] and LIVE in self._withdrawals[key].values()

    def is_flagged(self, key: str) -> bool:
        return key in self._withdrawals and self._withdrawals[key].get(UNNAMED_ORIGIN) == Withdrawal.FLAGGED

    def is_dropped(self, key: str) -> bool:
        """Return whether a source withdrew the record `key` and no source holds it."""
        withdrawals = set(self._withdrawals[key].values()) - {Withdrawal.FLAGGED}
        return bool(withdrawals) and LIVE not in withdrawals

    def mark_seen(self, key: str, origin: str, withdrawal: str | None = None) -> None:
        """Renew the holding of `key` by `origin`, if it exists, and replace its `withdrawal` if one is given."""
        if origin != UNNAMED_ORIGIN and origin in self._withdrawals[key]:
            self._store(key, origin, withdrawal or self._withdrawals[key][origin])

    def set_flag(self, key: str, *, is_flagged: bool) -> None:
        if is_flagged != self.is_flagged(key):
            self._store(key, UNNAMED_ORIGIN, Withdrawal.FLAGGED if is_flagged else None)

    def set_withdrawal(self, key: str, origin: str, withdrawal: str) -> None:
        """Store `withdrawal` or LIVE for `origin`. An unnamed file may come from any source, so it sets them all."""
        is_named = origin != UNNAMED_ORIGIN
        for named_origin in [origin] if is_named else self._withdrawals[key].keys() - {UNNAMED_ORIGIN}:
            self._store(key, named_origin, withdrawal)
        unnamed_withdrawal = None if is_named else withdrawal or None
        if not self.is_flagged(key) and self._withdrawals[key].get(UNNAMED_ORIGIN) != unnamed_withdrawal:
            self._store(key, UNNAMED_ORIGIN, unnamed_withdrawal)

    def _store(self, key: str, origin: str, withdrawal: str | None) -> None:
        self.load_rows([(key, origin, withdrawal)])
        self._changes[key, origin] = withdrawal


def update_availability(
    resource: Resource, record: Record, holdings: HoldingIndex, *, key: str, merged_keys: Collection[str], origin: str
) -> None:
    """Store the state of `record` as the holding of `key` by `origin`, and withdraw or restore `resource` to match.

    Sources withdraw a resource only if they dropped all of `merged_keys`. A librarian's withdrawal always stands,
    and a librarian's restoration stands until the sources drop the resource anew.
    """
    is_flag = record.withdrawal == Withdrawal.FLAGGED
    if record.is_librarian_decision:
        holdings.mark_seen(key, origin)
        return
    if record.withdrawn is None and origin == UNNAMED_ORIGIN:
        return
    was_dropped = all(map(holdings.is_dropped, merged_keys))
    if is_flag or not resource.withdrawn:
        # An export flags what a source withdrew too, and the source must still be able to restore that.
        holdings.set_flag(key, is_flagged=is_flag and bool(record.withdrawn) and not was_dropped)
    if not (is_flag and record.withdrawn and origin == UNNAMED_ORIGIN):
        holdings.set_withdrawal(key, origin, record.withdrawal if record.withdrawn and not is_flag else LIVE)
    if all(map(holdings.is_dropped, merged_keys)):
        if not was_dropped and not resource.withdrawn:
            release_corrections(resource, ["withdrawn"])
            resource.withdrawn = True
    elif not (record.withdrawn or "withdrawn" in resource.corrected or holdings.is_flagged(resource.key)):
        resource.withdrawn = False
