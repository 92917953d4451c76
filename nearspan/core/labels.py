"""Subjects' names, and the labels that stand for them in an index."""

from collections.abc import Iterable, Mapping

Name = str | int
BYTES_PER_NAME = 250  # Two dictionary entries, a string and an integer.


class Names:
    def __init__(self) -> None:
        self._names: dict[int, Name] = {}
        self._labels: dict[Name, int] = {}

    def __getitem__(self, label: int) -> Name:
        return self._names[label]

    @property
    def nbytes(self) -> int:
        return BYTES_PER_NAME * len(self._names)

    def items(self) -> list[tuple[int, Name]]:
        return list(self._names.items())

    def label_of(self, name: Name) -> int | None:
        return self._labels.get(name)

    def labelled(self, names: Iterable[Name]) -> list[int]:
        """The label of each name. A new name gets the next one."""
        labels, last = [], max(self._names, default=-1)
        for name in names:
            if name not in self._labels:
                last += 1
                self.change({last: name})
            labels.append(self._labels[name])
        return labels

    def change(self, changed: Mapping[int, Name | None]) -> None:
        """Give labels other names, or with None take theirs away."""
        for label in changed.keys() & self._names.keys():
            del self._labels[self._names.pop(label)]
        for label, name in changed.items():
            if name is not None:
                self._names[label], self._labels[name] = name, label
