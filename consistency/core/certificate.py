"""The certificate file: versioned JSON, read as untrusted input. docs/certificates.md has the format."""

import base64
import gzip
import json
import os
import re
import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np

from consistency.core import files, limits
from consistency.core.arrays import Array
from consistency.core.budget import Budget
from consistency.core.disclosure import disclosed_columns
from consistency.core.errors import BadContent, InputError, InvalidCertificate, require
from consistency.core.evidence import Json, Proof, index, member, typed
from consistency.core.expressions import names_in, parse
from consistency.core.sample import STORED_TYPES, WITHHELD, Column, Derivation, Kind, Labels, Sample, Stored

FORMAT = "consistency-certificate"
VERSION = 3
SCAN = "scan"  # in place of a question: the record of what an engine counted, which proves nothing
PROOF_ENCODING = "lrat-int32-zlib-base64/1"
_PLAIN = Stored()
_KINDS = {kind.value: kind for kind in Kind}


@dataclass(frozen=True, eq=False, repr=False)
class Certificate:
    """A claim about one table, with its evidence. It proves nothing until `verify` has checked it."""

    claim: Json
    data: Json
    evidence: Json

    def __repr__(self) -> str:
        return f"<Certificate: {self.claim.get('question')} {self.claim.get('class')}>"

    @property
    def version(self) -> int:
        """The format's version. `data` holds it, since that is the only part in which versions differ."""
        version = typed(self.data.get("version", 1), int, '"version"')
        require(
            1 <= version <= VERSION, f"format version {version} is unknown; upgrade consistency to read it"
        )
        return version

    def digest_of(self, sample: Sample) -> str:
        return sample.digest_1 if self.version == 1 else sample.digest

    def save(self, path: files.PathLike) -> None:
        """Write the certificate as JSON, compressed if the name ends in `.gz`."""
        document = {"format": FORMAT, "version": self.version, "claim": self.claim, "data": self.data}
        text = json.dumps(document | {"evidence": self.evidence}, default=_pack, separators=(",", ":"))
        content = text.encode() + b"\n"
        if len(content) > limits.CERTIFICATE_BYTES:
            raise InputError(f"The certificate is over the limit of {limits.CERTIFICATE_BYTES:,} bytes.")
        if str(path).endswith(".gz"):
            packed = gzip.compress(content, 3, mtime=0)
            would_open = len(content) <= _unpacked_limit(len(packed))
            content = packed if would_open else gzip.compress(content, 0, mtime=0)
        files.write(path, content)

    @classmethod
    def load(cls, path: files.PathLike) -> "Certificate":
        """Read a saved certificate. This checks its shape, and not its claim."""
        try:
            size = os.path.getsize(path) if os.path.isfile(path) else limits.CERTIFICATE_BYTES  # of a pipe
            most = min(limits.CERTIFICATE_BYTES, _unpacked_limit(size))
            content = files.read(str(Path(path).absolute()), most, Budget())
            document = _parse(content, min(size, len(content)))
        except BadContent as fault:
            raise InvalidCertificate(f"this is not a certificate. {fault}") from None
        require(isinstance(document, dict) and document.get("format") == FORMAT, "this is not a certificate")
        version = member(document, "version", int)
        require(version <= VERSION, f"format version {version} is unknown; upgrade consistency to read it")
        certificate = cls(*(member(document, key, dict) for key in ("claim", "data", "evidence")))
        require(version == certificate.version, "it states two versions")
        return certificate


def describe(sample: Sample, named: Mapping[int, Collection[int]] | None = None) -> Json:
    """The `data` section: what identifies the table, and how to read it again.

    It has levels only for the columns that a rule tests, whose `named_levels` are given.
    """
    negative = None if sample.labels.every else list(map(plain, sample.labels.negative))
    return {
        "version": VERSION,
        "digest": sample.digest,
        "rows": len(sample),
        "weighted": sample.weights is not None,
        **label_facts(sample),
        "negative": negative,
        "columns": list(map(_dump_column, disclosed_columns(sample.columns, named or {}))),
        "all_columns": list(sample.origin.all_columns),
        "reading": dict(sample.origin.options),
        "layout": sample.origin.layout,
    }


def label_facts(sample: Sample) -> Json:
    """The keys about the labels that a certificate shares with an answer's JSON."""
    labels = sample.labels
    if labels.every:
        every = list(map(plain, labels.every))
        return {"positives": None, "label": labels.name, "positive": None, "labels": every}
    return {
        "positives": sample.positives,
        "label": labels.name,
        "positive": list(map(plain, labels.positive)),
    }


def _dump_column(column: Column) -> Json:
    levels = [None if level == WITHHELD else level for level in column.levels]
    entry = {"name": column.name, "kind": str(column.kind), "levels": levels, "missing": column.has_missing}
    entry |= {"unit": column.unit} | _dump_stored(column.stored)
    if derivation := column.derivation:
        entry["derived"] = derivation._asdict() | {"parts": list(map(_dump_column, derivation.parts))}
    return entry


def _dump_stored(stored: Stored) -> Json:
    if stored == _PLAIN:
        return {}
    if type(stored.name) not in (type(None), str, int):
        stored = stored._replace(name=str(stored.name))
    facts = {key: fact for key, fact in stored._asdict().items() if fact != getattr(_PLAIN, key)}
    return {"stored": {key: list(fact) if type(fact) is tuple else fact for key, fact in facts.items()}}


def _load_stored(entry: Json, name: str) -> Stored:
    if "stored" not in entry:
        return _PLAIN
    facts = member(entry, "stored", dict)
    own, kind = facts.get("name"), facts.get("type", "")
    # Any other name would point exported code at another column.
    same = own is None or (type(own) in (str, int) and normalize("NFC", str(own).strip()) in (name, ""))
    require(same and kind in STORED_TYPES, "a column's stored form is not its own")
    decimal, order = facts.get("decimal", ""), facts.get("date_order", "")
    require(decimal in ("", ",") and order in ("", "dmy", "mdy"), "a column has an unknown spelling")
    marks = texts(facts, "marks") if "marks" in facts else None
    padding = typed(facts.get("padding", ""), str, '"padding"')
    require(not padding.strip(), "a column is padded with more than spaces")
    switches: Json = {key: facts.get(key) is True for key in ("zoned", "padded", "padded_name", "same_case")}
    stored = Stored(own, kind, decimal=decimal, date_order=order, marks=marks, padding=padding, **switches)
    return stored._replace(
        years_from=index(facts.get("years_from", 0), limits.LAST_CENTURY + 1, '"years_from"')
    )


def plain(value: Any) -> str | int | float | bool:
    """A label as JSON can hold it."""
    return value if isinstance(value, str | int | float) else str(value)


def texts(source: object, key: str) -> tuple[str, ...]:
    items = member(source, key, list)
    require(all(isinstance(item, str) for item in items), f'"{key}" must be a list of texts')
    return tuple(items)


def stated_columns(data: Json) -> tuple[Column, ...]:
    return tuple(map(_load_column, member(data, "columns", list)))


def _load_column(entry: Json) -> Column:
    name, kind = member(entry, "name", str), member(entry, "kind", str)
    require(kind in _KINDS, "a column has an unknown kind")
    levels = _stated_levels(entry) if kind == Kind.CATEGORICAL else texts(entry, "levels")
    require(kind != Kind.YES_NO or len(levels) == 2, "a yes/no column needs two spellings")
    missing, unit = member(entry, "missing", bool), member(entry, "unit", str)
    derivation = _load_derivation(member(entry, "derived", dict)) if "derived" in entry else None
    require(not derivation or (kind == Kind.NUMERIC and not unit), "a derived column holds numbers")
    return Column(name, _KINDS[kind], levels, missing, unit, _load_stored(entry, name), derivation)


def _load_derivation(entry: Json) -> Derivation:
    expression, parts = (
        member(entry, "expression", str),
        tuple(map(_load_column, member(entry, "parts", list))),
    )
    try:
        names = names_in(parse(expression))
    except InputError as fault:
        raise InvalidCertificate(str(fault)) from None
    are_own = all(part.holds_numbers and not part.derivation for part in parts)
    require(parts and are_own and names == [part.name for part in parts], "a derived column has other parts")
    places = None if entry.get("places") is None else index(entry["places"], limits.DIGITS, '"places"')
    return Derivation(expression, parts, member(entry, "is_rounded", bool), places)


def _stated_levels(entry: Json) -> tuple[str, ...]:
    levels = member(entry, "levels", list)
    require(set(map(type, levels)) <= {str, type(None)}, '"levels" must be a list of texts')
    return tuple(WITHHELD if level is None else level for level in levels)


def stated_labels(data: Json) -> Labels:
    name = member(data, "label", str)
    if "labels" in data:
        labels = Labels(name, (), (), tuple(member(data, "labels", list)))
        require(
            labels.every and data.get("positive") is data.get("negative") is None, "the labels are mixed up"
        )
    else:
        labels = Labels(name, *(tuple(member(data, side, list)) for side in ("positive", "negative")))
    require(all(isinstance(v, str | int | float) for v in labels.values), "labels must be plain values")
    return labels


def _unpacked_limit(file_bytes: int) -> int:
    return limits.UNPACKED_BYTES + limits.UNPACKED_RATIO * file_bytes


def _parse(content: bytes, file_bytes: int) -> Any:
    opened, closed = (sum(map(content.count, marks)) for marks in ((b"[", b"{"), (b"]", b"}")))
    items = max(content.count(b",") + max(opened, closed), content.count(b'"') // 4)
    require(items <= limits.CERTIFICATE_ITEMS, f"the certificate has over {limits.CERTIFICATE_ITEMS:,} items")
    bare = re.sub(rb'"[^"]*"', b"", content.replace(b"\\\\", b"").replace(b'\\"', b""))
    brackets = np.frombuffer(bare.translate(None, bytes(set(range(256)) - set(b"[]{}"))), np.uint8)
    depth = np.cumsum((brackets & 2).view(np.int8) - 1, dtype=np.int32).max(initial=0)
    require(depth <= limits.CERTIFICATE_DEPTH, f"the certificate nests over {limits.CERTIFICATE_DEPTH} deep")
    # A proof is compressed inside a file that may be compressed again, so a tiny file could fill the memory.
    most = room = min(limits.PROOF_BYTES, _unpacked_limit(file_bytes))

    def stream(entry: Json, key: str) -> Array:
        nonlocal room
        unpacker = zlib.decompressobj()
        raw = unpacker.decompress(base64.b64decode(member(entry, key, str), validate=True), room + 1)
        room -= len(raw)
        require(room >= 0, f"the proofs unpack to over the limit of {most:,} bytes")
        require(unpacker.eof, "a proof is cut short")
        return np.frombuffer(raw, "<i4")

    def build(pairs: list[tuple[str, Any]]) -> Any:
        entry = dict(pairs)
        require(len(entry) == len(pairs), "a key is repeated, so readers could disagree on the claim")
        if entry.get("encoding") == PROOF_ENCODING:
            return Proof(stream(entry, "literals"), stream(entry, "hints"))
        return entry

    try:
        return json.loads(content.decode("utf-8-sig"), object_pairs_hook=build)
    except InvalidCertificate:
        raise
    except (ValueError, RecursionError, zlib.error):
        raise InvalidCertificate("this is not a certificate: it is not well-formed JSON") from None


def _pack(proof: object) -> Json:
    if not isinstance(proof, Proof):
        raise TypeError(f"a certificate cannot hold a {type(proof).__name__}")
    streams = {"literals": proof.literals, "hints": proof.hints}
    packed = {key: zlib.compress(array.astype("<i4").tobytes(), 1) for key, array in streams.items()}
    return {"encoding": PROOF_ENCODING} | {key: base64.b64encode(raw).decode() for key, raw in packed.items()}
