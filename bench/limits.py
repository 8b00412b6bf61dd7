"""What `creel try` costs on odd inputs: ten times as much below the limits, and one input past each."""

import argparse
import io
import json
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import CREEL, Cost, measure

STEEPEST, LONGEST_REFUSAL = 15, 5
TEXT = 'columns.value = { css = "b" }'
ROWS = 'rows = { css = "p" }\ncolumns.value = { css = "b" }'
TABLE = 'rows = { table = "table" }\ncolumns.value = { field = "a" }'
RECORDS = 'columns.value = { field = "a" }'
ITEMS = 'rows = { json = "$[*]" }\ncolumns.value = { json = "$.a" }'
XPATH = 'rows = { xpath = "//p" }\ncolumns.value = { xpath = "b" }'
SCRIPT = 'columns.value = { js = "data", json = "$[0]" }'


@dataclass(frozen=True)
class Shape:
    name: str
    ending: str
    table: str
    make: Callable[[int], str | bytes]
    size: int


def numbered(count: int, pattern: str) -> str:
    return "".join(pattern.format(number) for number in range(count))


def workbook(rows: str) -> bytes:
    office, package = "http://schemas.openxmlformats.org/officeDocument/2006/relationships", io.BytesIO()

    def leads_to(kind: str, part: str) -> str:
        return f'<Relationships><Relationship Id="a" Type="{office}/{kind}" Target="{part}"/></Relationships>'

    with zipfile.ZipFile(package, "w", zipfile.ZIP_DEFLATED) as parts:
        parts.writestr("_rels/.rels", leads_to("officeDocument", "xl/workbook.xml"))
        parts.writestr("xl/_rels/workbook.xml.rels", leads_to("worksheet", "worksheets/one.xml"))
        sheets = f'<workbook xmlns:r="{office}"><sheets><sheet name="one" sheetId="1" r:id="a"/></sheets></workbook>'
        parts.writestr("xl/workbook.xml", sheets)
        header = '<row><c t="inlineStr"><is><t>a</t></is></c></row>'
        parts.writestr("xl/worksheets/one.xml", f"<worksheet><sheetData>{header}{rows}</sheetData></worksheet>")
    return package.getvalue()


def html(name: str, table: str, make: Callable[[int], str], size: int) -> Shape:
    return Shape(name, "html", table, lambda n: "<!doctype html><title>Baskets</title><p><b>1</b>" + make(n), size)


BELOW = [
    html("HTML rows", ROWS, lambda n: numbered(n, "<p><b>{}</b>"), 50_000),
    html("HTML rows, by XPath", XPATH, lambda n: numbered(n, "<p><b>{}</b>"), 50_000),
    html("links", TEXT, lambda n: numbered(n, "<a href='http://shop.example/{}'>more</a>"), 50_000),
    html("nests of 4,000 elements", TEXT, lambda n: ("<div>" * 4000 + "</div>" * 4000) * n, 3),
    html("misnested tags", TEXT, lambda n: "<table>a<tr><td><b><p>b</b></table>" * n, 20_000),
    html("stray text in a table", TEXT, lambda n: "<table>" + "a<i></i><tr>" * n, 20_000),
    html("stray end tags", TEXT, lambda n: "<div>" * 1000 + "</p></li>" * n, 10_000),
    html("attributes", TEXT, lambda n: ("<i " + numbered(1000, "a{}=1 ") + "></i>") * n, 50),
    html("character references", TEXT, lambda n: "&amp;&notit;&#x1F9FA;&" * n, 100_000),
    html("table rows", TABLE, lambda n: "<table><tr><th>a<th>b" + numbered(n, "<tr><td>{}<td>b"), 30_000),
    html("tables", TABLE, lambda n: numbered(n, "<table><tr><th>a<tr><td>{}</table>"), 10_000),
    html("page state", SCRIPT, lambda n: "<script>data = [" + numbered(n, "{},") + "]</script>", 100_000),
    html("scripts", SCRIPT, lambda n: numbered(n, "<script>data = [{}]</script>"), 1000),
    Shape("XML rows", "xml", XPATH, lambda n: "<r>" + numbered(n, "<p><b>{}</b></p>") + "</r>", 50_000),
    Shape(
        "XML namespaces", "xml", XPATH, lambda n: "<r>" + numbered(n, "<p xmlns:n{0}='{0}'><b>1</b></p>") + "</r>", 5000
    ),
    Shape("JSON rows", "json", ITEMS, lambda n: json.dumps([{"a": number} for number in range(n)]), 50_000),
    Shape("JSON keys", "json", ITEMS, lambda n: json.dumps([{"a": 1} | {f"k{k}": k for k in range(n)}]), 50_000),
    Shape("JSON Lines", "jsonl", RECORDS, lambda n: numbered(n, '{{"a": {}}}\n'), 50_000),
    Shape("CSV rows", "csv", RECORDS, lambda n: "a,b\n" + numbered(n, "{},b\n"), 50_000),
    Shape("one CSV record", "csv", RECORDS, lambda n: 'a,b\n1,"' + 'b,""\n' * n + '"\n', 300_000),
    Shape("sheet rows", "xlsx", RECORDS, lambda n: workbook(numbered(n, "<row><c><v>{}</v></c></row>")), 50_000),
]
LAUGHS = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
PAST = [
    html("300,000 nested elements", TEXT, lambda n: "<div>" * n, 300_000),
    html("300,000 attributes of one element", TEXT, lambda n: "<i " + numbered(n, "a{}=1 ") + ">", 300_000),
    html("300,000 open formatting tags", TEXT, lambda n: numbered(n, "<p><b id={}>a"), 300_000),
    html("1,000 open tags in each paragraph", TEXT, lambda n: numbered(1000, "<b id={}>") + "<p>a" * n, 300_000),
    html("2,000,000 links", TEXT, lambda n: numbered(n, "<a href=//a.example/{}></a>"), 2_000_000),
    html(
        "links with a base of 100 KB",
        TEXT,
        lambda n: f"<base href=http://a.example/{'a' * n}/>" + "<a href=a>" * n,
        100_000,
    ),
    html(
        "rows that each hold 1 MB",
        'rows = { css = "i" }\n' + TEXT.replace('"b"', '"p", from = "page"'),
        lambda n: "a" * 10**6 + "<i></i>" * n,
        100_000,
    ),
    html("spans", TABLE, lambda n: "<table><tr><th>a<tr>" + "<td rowspan=0>1" * 9000 + "<tr><td>1" * n, 60_000),
    Shape("300,000 nested JSON lists", "json", ITEMS, lambda n: "[" * n + "]" * n, 300_000),
    Shape("300,000 nested XML elements", "xml", XPATH, lambda n: "<r>" * n + "</r>" * n, 300_000),
    Shape("entities of 10⁹ words", "xml", XPATH, lambda _: f'<!DOCTYPE r [<!ENTITY e0 "ha">{LAUGHS}]><r>&e9;</r>', 1),
    Shape("a CSV record of 40 MB", "csv", RECORDS, lambda n: 'a,b\n1,"' + "b" * n, 40_000_000),
    Shape("a workbook that unpacks to 200 MB", "xlsx", RECORDS, lambda n: workbook(" " * n), 200_000_000),
]


def attempt(creel: Path, shape: Shape, size: int) -> tuple[Cost, str, str | None]:
    """Gives the verdict and its reason too."""
    with tempfile.TemporaryDirectory(prefix="creel-bench-") as name:
        folder, body = Path(name), shape.make(size)
        (folder / "sources").mkdir()
        follow = 'follow = [{ css = "a", page = "page" }]' if shape.ending == "html" else ""
        source = f'[pages.page]\n{follow}\n[tables.rows]\npage = "page"\nload = "by_page"\n{shape.table}'
        (folder / "sources/odd.toml").write_text(source)
        (folder / f"input.{shape.ending}").write_bytes(body if isinstance(body, bytes) else body.encode())
        command: list[str | Path] = [creel, "-C", folder, "try", "--json", "odd", f"input.{shape.ending}"]
        cost = measure(["timeout", "60", *command], {}, folder / "output")
        reading = json.loads((folder / "output").read_text())
        return cost, reading["verdict"], reading["reason"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the inputs with one of these in their names")
    names = parser.parse_args().names or [""]
    missed = []
    for shape in (shape for shape in BELOW + PAST if any(name in shape.name for name in names)):
        cost, verdict, reason = attempt(CREEL, shape, shape.size)
        if (verdict == "ok") != (shape in BELOW):
            raise SystemExit(f"{shape.name}: {verdict}, {reason}")
        if shape in PAST:
            print(f"{shape.name:36} {cost.seconds:5.2f} s {cost.mebibytes:4.0f} MiB  {reason}", flush=True)
            missed += [shape.name] * (cost.seconds > (1 if "nested" in shape.name else LONGEST_REFUSAL))
            continue
        large, verdict, reason = attempt(CREEL, shape, shape.size * 10)
        if verdict != "ok":
            raise SystemExit(f"ten times the {shape.name}: {verdict}, {reason}")
        ratio = large.seconds / cost.seconds
        print(
            f"{shape.name:36} {large.seconds:5.2f} s {large.mebibytes:4.0f} MiB  {ratio:.1f} times a tenth", flush=True
        )
        missed += [shape.name] * (ratio > STEEPEST)
    if missed:
        raise SystemExit(f"too slow: {', '.join(missed)}")


if __name__ == "__main__":
    main()
