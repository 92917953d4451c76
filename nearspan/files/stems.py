"""What files' names say about whose they are: `ann_2` counts Ann's pictures, and `OPS-1002` numbers a person."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

LARGEST_PLAIN_COUNTER = 99
# Words that stand before a person's number, and are nobody's name.
LABELS = frozenset(
    {"badge", "card", "class", "emp", "employee", "face", "id", "image", "img", "member", "no", "nr", "person"}
    | {"photo", "pic", "pupil", "staff", "student", "sub", "subj", "subject", "user", "visitor", "worker"}
)
_CLOSING_NUMBER = re.compile(r"(?<=[^ _.-])(?:[ _.-]{1,3}(\d+)| ?\((\d+)\))$")
_FROM_A_CAMERA = re.compile(r"(img|dsc[fn]?|pxl|win|photo|screenshot)[ _-]?\d|\d{10,}$|[a-z]$")
_NUMBER = re.compile(r"(\d+)")


def stem_of(path: str) -> str:
    name = path.rpartition("/")[2]
    return name.rpartition(".")[0] or name


def split_number(stem: str) -> tuple[str, int | None]:
    """`Ann_Lee_02` and `Ann_Lee (2)` are both ("Ann_Lee", 2)."""
    found = _CLOSING_NUMBER.search(stem)
    return (stem[: found.start()], int((found[1] or found[2])[:18])) if found else (stem, None)


def is_counter(stem: str) -> bool:
    """Whether it is a bare small number, as in `ann/2.jpg`."""
    return stem.isdecimal() and len(stem) < 9 and int(stem) <= LARGEST_PLAIN_COUNTER


def subjects_of(stems: Sequence[str]) -> list[str] | None:
    """Each file's subject in a flat list, or None where the closing numbers could be counters or people's own."""
    parts = list(map(split_number, stems))
    numbers: dict[str, set[int]] = defaultdict(set)
    for prefix, number in parts:
        numbers[prefix].add(1 if number is None else number)
    if len(numbers) == 1:
        [(prefix, own)] = numbers.items()
        if _is_label(prefix) or not _count_from_the_start(own):
            return list(stems)
    uses = Counter(number for own in numbers.values() for number in own)
    for prefix, own in numbers.items():
        # Each subject's counter starts again, so its numbers recur. Nobody shares their staff number.
        recurring = max(own) <= LARGEST_PLAIN_COUNTER and any(uses[number] > 1 for number in own)
        if not (recurring or _count_from_the_start(own)) or (len(own) > 1 and _is_label(prefix) and not recurring):
            return None
    return [prefix for prefix, _ in parts]


def could_be_one_subjects(folder: str, stems: Sequence[str]) -> bool:
    """Tell `ann/1.jpg, ann/2.jpg` from a flat list in a folder, such as `team/ann.jpg` or `new/E1001.jpg`."""
    telling = [stem for stem in stems if could_name_somebody(folder, stem)]
    if 2 * len(telling) <= len(stems):
        return True
    pieces = [_NUMBER.split(stem) for stem in telling]
    if len({tuple(piece[::2]) for piece in pieces}) > 1:
        return False
    columns = [set(column) for column in zip(*(piece[1::2] for piece in pieces), strict=True)]
    varying = [column for column in columns if len(column) > 1] or columns[-1:]
    if len(varying) != 1:
        return not varying
    numbers = {int(number[:18]) for number in varying[0]}
    counted = max(numbers) <= LARGEST_PLAIN_COUNTER or _count_from_the_start(numbers)
    return counted and not _is_label(pieces[0][0].strip(" _.-"))


def could_name_somebody(folder: str, stem: str) -> bool:
    """Whether a file's name is more than a counter, a camera's name or its folder's."""
    stem, folder = stem.lower(), folder.lower()
    repeats_folder = stem.startswith(folder) and not stem.removeprefix(folder)[:1].isalpha()  # Anna is not Ann.
    return not (repeats_folder or is_counter(stem) or _FROM_A_CAMERA.match(stem))


def _count_from_the_start(numbers: Collection[int]) -> bool:
    """Some pictures may have been thrown away since they were counted."""
    return min(numbers) <= 2 and max(numbers) <= max(LARGEST_PLAIN_COUNTER, 2 * len(numbers))


def _is_label(prefix: str) -> bool:
    """Whether it is a word such as `id`, or a code such as `s` or `OPS`."""
    code = prefix.isascii() and prefix.isalpha() and (len(prefix) == 1 or (len(prefix) <= 4 and prefix.isupper()))
    return code or prefix.lower() in LABELS
