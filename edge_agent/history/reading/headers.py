"""What a header means: a quantity and its unit, a role such as the time, or nothing of use."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from edge_agent.core.quantities import OUTDOORS, QUANTITIES, plain_unit
from edge_agent.core.text import without_accents
from edge_agent.history.reading import vocabulary as v

_WORD = re.compile(r"[A-Z]+[a-z]*|[a-z]+|\d+|%|[^\W\d_]")
_ASIDES = re.compile(r"\(LGR S/N[^)]*\)| c:\d.*|\b[Nn]o\.(?= ?\d)| #\d+$|(?<=[{,]) ?\w+[:=](?=[^{]*})")
"""Serial and channel numbers, our count of a repeated header, and the keys in `co2 {room: hall}`."""
_WHOLE = "(?i)(?<![a-z])(?:{})(?![a-z])"
_NOTATION = re.compile(_WHOLE.format("|".join(v.NOTATIONS)))
_SCALES = ("c", "f", "k")
_LONGEST_PHRASE = 9


def _lookup(table: Mapping[str, str]) -> dict[str, str]:
    return {phrase: meaning for meaning, phrases in table.items() for phrase in phrases.split()}


_NAMES, _UNITS, _REASONS, _ROLES = map(_lookup, (v.NAMES, v.UNITS, v.NOT_READINGS, v.ROLES))
_KINDS = _lookup(
    {
        "preferred": v.PREFERRED,
        "second": v.SECOND_BEST,
        "filler": v.FILLERS,
        "place": v.PLACES,
        "name": v.HARMLESS,
    }
)
_OUTSIDE, _STAND_INS, _ALSO_NAMES = ({*each.split()} for each in (v.OUTSIDE, v.STAND_INS, v.ALSO_NAMES))
_ROOM_WORDS = {*v.ROOM_WORDS.split(), *v.PLACES.split()}
_LONG_NAME = re.compile("|".join(name for name in _NAMES if len(name) > 6 and _NAMES[name] != "occupied"))
"""An unknown word that starts with one may be a reading."""
_BY_SYMBOL = ("temperature_c", "humidity_pct", "sound_dba", "air_speed_ms")
_LABELS = (None, "place", "name")
_PHRASES = {*_NAMES, *_UNITS, *_REASONS, *_KINDS}
_ROLE_PHRASES = {*_ROLES, *v.ROLE_FILLERS.split()}


ASKED, EXACT, INTERVAL, PREFERRED, PLAIN, SECOND_BEST = range(6)
"""Ranks. Of two columns with one quantity, that of the lower rank is the room's. A period adds a fraction."""


class Meaning(NamedTuple):
    quantity: str | None = None
    unit: str | None = None
    reason: str = "not a known quantity"
    """Why there is no quantity."""
    label: str = ""
    """The other words, which may name a room or a sensor."""
    place: str = ""
    rank: float = PLAIN
    estimate: bool = False
    perhaps: str | None = None
    """Where there is no quantity: the one that the column may be, if the file has none better."""
    unreadable: str | None = None
    """Where there is no quantity: the one that it measures in a way that cannot be graded."""
    name: str = ""
    """With `perhaps`: the whole label, if the word that speaks against it may be part of a room's name."""
    chip: str = ""
    """A sensor's model or its channel, where the label names the device that holds it."""


def words(text: str) -> list[str]:
    """Runs of letters or digits, and single Chinese characters, without accents."""
    text = re.sub("Â(?=[°µ³²])", "", text).replace("º", "°")  # Â is left by a wrong encoding.
    return _WORD.findall(without_accents(text).translate(str.maketrans({"μ": "u", "Μ": "U", "ß": "ss"})))


@lru_cache(maxsize=10_000)
def _split(word: str) -> tuple[str, ...]:
    """The known words that `relativehumidity`, `Solltemperatur` or `tempinf` is wholly made of."""
    if word.lower() in _PHRASES or word.lower() in _ROLE_PHRASES:
        return (word,)
    for size in range(min(len(word) - 1, 30), 1, -1):
        start = word[:size].lower()
        if start in _PHRASES and (size > 2 or start in ("in", "rh")) and (rest := _split(word[size:])):
            return word[:size], *rest
    return ()


def _phrases(text: str, known: set[str]) -> Iterator[tuple[str, str]]:
    """Split into the longest known phrases and single other words: each as a key, and as written."""
    rest = [part for word in words(_ASIDES.sub("", text[:300])) for part in _split(word) or [word]]
    while rest:
        sizes = range(min(len(rest), _LONGEST_PHRASE), 1, -1)
        size = next((size for size in sizes if "".join(rest[:size]).lower() in known), 1)
        size = 1 if rest[:size] == ["F", "C"] else size  # "Block F (°C)" is not in foot-candles.
        yield "".join(rest[:size]).lower(), " ".join(rest[:size])
        del rest[:size]


def last_word(name: str) -> str:
    """A field's own name, in a database's `comfort.mean_light_level`."""
    return name.rpartition(".")[2].removeprefix("mean_")


def unit_named(text: str) -> str | None:
    """The usual spelling of a unit that stands alone, as in a cell or a row of units."""
    return _UNITS.get(re.sub("%(rh|rf|hr)$|^rh%", "%", plain_unit(text)))


@lru_cache(maxsize=1000)
def fits(unit: str, quantity: str) -> bool:
    known = QUANTITIES[quantity]
    return plain_unit(unit) in (plain_unit(known.unit), *known.units)


@lru_cache(maxsize=100_000)
def meaning(header: str) -> Meaning:
    if (exact := header.strip().lower()) in QUANTITIES:
        return Meaning(exact, QUANTITIES[exact].unit or None, rank=EXACT)
    if exact.startswith(v.HOME_ASSISTANT_CONTROLS) and not unit_named(exact.partition(".")[2]):
        return Meaning(reason="not a sensor")
    if (field := last_word(exact)) in QUANTITIES and field.startswith("outdoor_"):
        return Meaning(field, QUANTITIES[field].unit, rank=EXACT)
    header = header[:300]
    if period := re.search(v.PERIOD, header):
        seconds = int(period[1]) * v.SECONDS[period[2].lower()] if period[1] else 0
        rank = INTERVAL if seconds <= 60 and period[2] not in v.GLIDING else SECOND_BEST
        return meaning(header.replace(period[0], " ", 1))._replace(rank=rank + seconds / (seconds + 1))
    if channel := re.search(v.CHANNEL, header):
        return meaning(re.sub(v.CHANNEL, "", header))._replace(chip=channel[1].lower())
    for pattern, spelling in v.SPELLINGS.items():
        header = re.sub(pattern, spelling, header, flags=re.IGNORECASE)
    phrases = list(_phrases(header, _PHRASES))
    if _NOTATION.search(header) and all(_NAMES.get(key, "sound_dba") == "sound_dba" for key, _ in phrases):
        for pattern, spelling in v.NOTATIONS.items():
            header = re.sub(_WHOLE.format(pattern), spelling, header)
        phrases = list(_phrases(header, _PHRASES))
    against = [key for key, _ in phrases if key in _REASONS]
    found = _meaning([each for each in phrases if each[0] not in _REASONS], header)
    if not against:
        return found
    outside = _OUTSIDE | (set() if found.label else v.OUTSIDE_IF_ALONE)
    if found.quantity in OUTDOORS and outside.issuperset(against):
        return Meaning(OUTDOORS[found.quantity], found.unit)
    reason = _REASONS[against[0]]
    if not found.quantity:
        return Meaning(reason=reason)
    whole, thermal = _meaning(phrases, header), QUANTITIES[found.quantity].domain in ("thermal", None)
    last = phrases[-1][0] in against
    if _ALSO_NAMES.issuperset(against) and not (last or thermal):
        return whole
    doubtful = found._replace(quantity=None, reason=reason, perhaps=found.quantity)
    if whole.quantity == found.quantity and _may_be_a_name([key for key, _ in phrases], found, header):
        return doubtful._replace(name=whole.label)
    if _STAND_INS.issuperset(against):
        return doubtful
    if _ALSO_NAMES.issuperset(against) and not last:
        return Meaning(reason=reason, label=whole.label)
    if v.UNGRADABLE.issuperset(against) and not thermal:
        return Meaning(reason=reason, label=found.label, unreadable=found.quantity)
    return Meaning(reason=reason)


def _may_be_a_name(keys: list[str], found: Meaning, header: str) -> bool:
    """Whether each word that means "leave out" might not: `Wing SA`, `High CO2`, `Water lab`."""
    return not re.search(v.PLANT, header) and all(
        after in _ROOM_WORDS
        or (key in v.NAME_STARTS and after)
        or (len(key) == 2 and key.isascii() and found.label)
        for key, after in zip(keys, [*keys[1:], ""], strict=True)
        if key in _REASONS
    )


def _meaning(phrases: list[tuple[str, str]], header: str) -> Meaning:
    keys = [key for key, _ in phrases]
    names = [at for at, key in enumerate(keys) if key in _NAMES]
    # In "CO2 C" the letter is a room's.
    scaled = not names or any(QUANTITIES[_NAMES[keys[at]]].unit in ("°C", "K") for at in names)
    scale = _scale_at(keys, header) if scaled or "°" in header else None
    units = {
        at: _UNITS[key]
        for at, key in enumerate(keys)
        if at == scale or (key in _UNITS and key not in _SCALES)
    }

    def fitting(quantity: str) -> list[str]:
        return [unit for unit in units.values() if fits(unit, quantity)]

    # Of several names the unit picks one, or else the last is meant: "CO2 monitor humidity".
    name = max(
        names, key=lambda at: (bool(fitting(_NAMES[keys[at]])), keys[at] not in v.SYMBOLS, at), default=None
    )
    # A lone "d" is French only before a word: in "Wing D" it is a room's.
    letters = [at for at, key in enumerate(keys) if key == "d" and not re.search(r"\bd['’]", header.lower())]
    others = [
        at
        for at, key in enumerate(keys)
        if at != name and at not in units and (_KINDS.get(key) in _LABELS or at in letters)
    ]
    sure = True
    if name is not None:
        quantity = _NAMES[keys[name]]
        # "Humidity (%RH)" says the same thing twice.
        while (near := [at for at in others if at < name][-1:]) and _NAMES.get(keys[near[0]]) == quantity:
            others.remove(near[0])
        others = [at for at in others if at < name or keys[at] not in ("hr", "rf")]
    else:
        if "ms" in keys and "/" not in header:  # Milliseconds.
            return Meaning()
        quantity, sure = _implied([keys[at] for at in others], [*units.values()], keys)
        if not quantity:
            return Meaning()
        symbols = [at for at in others if keys[at] in ("t", "h", "hr", "v", *v.DUST)][:1]
        others = [at for at in others if at not in symbols]
    label = _as_written(" ".join(phrases[at][1] for at in others), header)
    chip = re.search(v.MODEL, label)
    if device := " ".join(re.sub(v.MODEL, "", label).split()) if chip else "":
        label = device
    foreign = [unit for at, unit in units.items() if at != scale]
    if label.lower() in ("v", "volt", "volts") and quantity in ("illuminance_lx", "sound_dba"):
        foreign, label = [*foreign, "V"], ""
    if foreign and not fitting(quantity):
        reason = f"{foreign[-1]} is not a unit of {QUANTITIES[quantity].label}"
        return Meaning(reason=reason, label=label, unreadable=quantity if name is not None else None)

    kinds = [_KINDS.get(key) for key in keys]
    estimate = not v.ESTIMATES.isdisjoint(keys) or (name is not None and keys[name] in v.MOTION)
    rank = PREFERRED if "preferred" in kinds or v.EQUIVALENT & {*keys} else PLAIN
    warm = chip and quantity == "temperature_c" and re.match(v.WARM_CHIP, chip[0])
    return Meaning(
        quantity if sure else None,
        next(reversed(fitting(quantity)), None),
        label=label,
        place=keys[kinds.index("place")] if "place" in kinds else "",
        rank=SECOND_BEST if estimate or warm or "second" in kinds or keys == ["t"] else rank,
        estimate=estimate,
        perhaps=None if sure else quantity,
        chip=chip[0].lower() if chip and device else "",
    )


def _as_written(label: str, header: str) -> str:
    """With its accents back, and without the spaces that `words` put in."""
    for piece in re.findall(r"[^\W_]+", header) if label else ():
        label = f" {label} ".replace(f" {' '.join(words(piece))} ", f" {piece} ").strip()
    return re.sub(r"(?<=[一-鿿]) (?=[一-鿿])", "", label)


def _scale_at(keys: list[str], header: str) -> int | None:
    """Which lone C, F or K is the unit, as in "Temp block C (°F)". "Temperature room F" has none."""
    header = unicodedata.normalize("NFKC", header.replace("º", "°")).lower()
    marked = re.findall(r"° ?([cfk])", header) or re.findall(r"[(\[]([cfk])[)\]]", header)
    for at, key in enumerate(keys):
        named = marked or "°" in header or any(each in _NAMES or each == "t" for each in keys[:at])
        numbering = at and not marked and keys[at - 1] in ("room", "zone", "sensor", "channel")
        if key in (marked or _SCALES) and named and not numbering:
            return at
    return None


def _implied(others: list[str], units: list[str], keys: list[str]) -> tuple[str, bool]:
    """The quantity of a header that has only a symbol or a unit, and whether that is sure.

    An unknown word may change the sense of °C or dB, but nothing else is measured in lux or dB(A).
    """
    sure = not any(len(key) > 2 and not key.isdigit() and key not in _KINDS for key in others)
    if "%" in units and {"h", "hr"} & set(others):
        return "humidity_pct", sure
    if units == ["%"] and sure:
        return "humidity_pct", False
    if "t" in others[:1] + others[-1:] and not units:
        placed = not _ROOM_WORDS.isdisjoint(others)
        return "temperature_c", sure and bool(placed or re.fullmatch(r"t(\d*|b)", "".join(others)))
    if others[:1] == ["h"] and others[1:] and not units:
        return "humidity_pct", False
    if begun := [name[0] for name in map(_LONG_NAME.match, others) if name]:
        return _NAMES[begun[0]], False
    if not v.DUST.isdisjoint(keys):
        return "pm25_ugm3", False
    if quantity := next((v.NAME_OF_UNIT[unit] for unit in units if unit in v.NAME_OF_UNIT), ""):
        sure = sure or "dba" in keys or not _ROOM_WORDS.isdisjoint(keys[-2:])  # "Kids' room (°C)".
        return quantity, sure or quantity in ("illuminance_lx", "radon_bqm3")
    return next((v.HINT_OF_UNIT[unit] for unit in units if unit in v.HINT_OF_UNIT and others), ""), False


def among(headers: Mapping[str, Meaning]) -> dict[str, Meaning]:
    """The meanings that change when a table's headers are seen together."""
    changed = {}
    lettered = {
        header[:-1]: each
        for header, each in headers.items()
        if each.quantity
        and re.search(r"(?<![A-Z])[A-Z]$|[ _]\d$", header)
        and each.label.endswith(header[-1])
    }
    plantower = any(re.search(r"(?i)pm[ _]?100", header) for header in headers)
    numbers = {
        header: {*re.findall(r"\b\d+", each.label)}
        for header, each in headers.items()
        if "sound_dba" in (each.quantity, each.perhaps) and not re.search(v.ROOM, header)
    }
    spectrum = set().union(*numbers.values()) >= v.OCTAVES
    plain = {each.quantity for each in headers.values() if each.quantity and not each.label}
    sensed = {name for name in plain if QUANTITIES[name].domain == "air"}
    gases = plain.intersection(v.GASES)
    gases -= {each.quantity for each in headers.values() if each.label.lower() not in ("", *v.BESIDE_GAS)}
    for header, found in headers.items():
        letter, sibling = header[-1], lettered.get(header[:-1])
        if found.reason == _REASONS["unweighted"] and f"{header[:-1]}B" not in headers:
            continue  # "Leq C" beside "Leq A".
        if spectrum and numbers.get(header):
            changed[header] = Meaning(reason=_REASONS["octave"], unreadable="sound_dba")
        elif (
            sibling and re.match("[A-Z0-9]", letter) and not (found.quantity and found.label.endswith(letter))
        ):
            changed[header] = sibling._replace(label=sibling.label[:-1] + letter)  # "Temp C" beside "Temp B".
        elif found.quantity in gases and found.label and not found.unit:
            changed[header] = Meaning(reason=_REASONS["chip"], perhaps=v.BESIDE_GAS[found.label.lower()])
        elif found.quantity in v.BESIDE_GAS.values() and meaning(found.label).quantity in sensed:
            changed[header] = found._replace(label="", rank=SECOND_BEST)  # "CO2 temp" is that sensor's.
        elif plantower and found.quantity == "pm10_ugm3" and re.search(r"(?i)pm10(?![._]?0)", header):
            changed[header] = Meaning(reason="PM1.0, which is not graded")
    labels = {each.label.lower() for each in {**headers, **changed}.values() if each.quantity} - {""}
    for header, found in headers.items():
        if (
            found.quantity
            or header in changed
            or labels.isdisjoint((found.label.lower(), found.name.lower()))
        ):
            continue
        if found.perhaps in _BY_SYMBOL and found.reason == Meaning().reason:  # "Pod 4 (°C)" by "Pod 4 CO2".
            changed[header] = found._replace(quantity=found.perhaps, perhaps=None)
        elif found.name.lower() in labels or not (found.perhaps or found.unreadable):
            # "Energy centre temp" beside "Energy centre CO2".
            changed[header] = _meaning(list(_phrases(header, _PHRASES)), header[:300])
    return changed


def only_roles(header: str) -> bool:
    """Whether no word but a unit in brackets could make it another thing than its role."""
    return all(key in _ROLE_PHRASES for key, _ in _phrases(re.sub(r"[(\[].*", "", header), _ROLE_PHRASES))


@lru_cache(maxsize=10_000)
def role(header: str) -> str | None:
    """One of `vocabulary.ROLES`, for a header that names no quantity."""
    keys = [key for key, _ in _phrases(header, _ROLE_PHRASES)]
    roles = [_ROLES[key] for key in keys if key in _ROLES]
    if keys and _ROLES.get(keys[-1]) == "unit":  # "CO2 unit", but not "Unit 5 CO2".
        return "unit"
    if not roles or meaning(header).quantity:
        return None
    if "time" in roles:
        return "time"
    if not _ROLE_PHRASES.issuperset(keys):
        return "time" if "zone" in roles else None  # "Timezone: Europe/Paris" stands over local times.
    return next((each for each in ("value", "series") if each in roles), roles[0])
