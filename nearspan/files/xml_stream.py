"""Chosen elements of XML files, one at a time, in memory and time that a small packed file cannot inflate."""

from collections.abc import Collection, Iterator
from typing import IO, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from nearspan.core.domain import MIB
from nearspan.errors import TooLarge

CHUNK, LARGEST_ELEMENT = 64 * 1024, 16 * MIB
MOST_CHILDREN, DEEPEST, MOST_NAMES = 200_000, 64, 4096


class XmlStream:
    """Reads so many elements in all, of any number of files. Names lose their namespaces."""

    def __init__(self, most_elements: int) -> None:
        self._left = most_elements

    def elements(self, file: IO[bytes], tags: Collection[str]) -> Iterator[Element]:
        collector = _Collector(tags)
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = collector.start, collector.end
        parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = collector.text, _refuse_entities
        unfinished = 0  # Bytes since an element was last handed over or passed over.
        while chunk := file.read(CHUNK):
            collector.started, collector.advanced = 0, False
            parser.Parse(chunk)
            self._left -= collector.started
            unfinished = 0 if collector.advanced else unfinished + len(chunk)
            is_vast = unfinished > LARGEST_ELEMENT or collector.children > MOST_CHILDREN or collector.depth > DEEPEST
            if is_vast or self._left < 0 or len(parser.intern) > MOST_NAMES:
                raise TooLarge("The file holds far more than any table needs. Copy the table into a new one.")
            yield from collector.finished
            collector.finished.clear()
        parser.Parse(b"", True)
        yield from collector.finished


class _Collector:
    """Builds the elements that have one of these tags, and passes over all else."""

    def __init__(self, tags: Collection[str]) -> None:
        self._tags, self._top = tags, 0
        self._builder: TreeBuilder | None = None
        self.finished: list[Element] = []
        self.depth = self.children = self.started = 0
        self.advanced = False

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self.depth += 1
        self.started += 1
        if not self._builder and _local(name) in self._tags:
            self._builder, self._top = TreeBuilder(), self.depth
        if self._builder:
            self.children += 1
            self._builder.start(_local(name), {_local(key): value for key, value in attributes.items()})

    def text(self, text: str) -> None:
        if self._builder:
            self._builder.data(text)

    def end(self, name: str) -> None:
        if self._builder:
            element = self._builder.end(_local(name))
            if self.depth == self._top:
                self.finished.append(element)
                self._builder, self.children = None, 0
        self.advanced |= not self._builder
        self.depth -= 1


def _local(name: str) -> str:
    return name.rpartition(":")[2]


def _refuse_entities(*_: object) -> NoReturn:
    raise expat.ExpatError("A document type could define entities, which expand.")
