"""The tables as one Excel workbook, for ids that Excel would ruin in a CSV by reading them as numbers."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from streamer.exports.markup import DECLARATION, as_bytes, escaped, joined
from streamer.exports.tables import BATCH_ROWS, COUNT, FLAG, NUMBER, TEXT, TIME
from streamer.times import DAY

# More digits than Excel keeps, a leading zero, or what it takes for an exponent.
_FRAGILE_ID = r"^-?(\d{12,}|0\d+|\d+[eE]\d+)$"
_ID_COLUMNS = {"post_id", "source_id", "origin_id", "author", "source_author", "origin_author"}
_ROWS_PER_SHEET = 1_048_575
_BYTES_PER_SHEET = 2**31 - 2**20  # what a zip archive holds without its 64-bit extension
_LONGEST_CELL = 16_383  # Excel holds 32,767 characters, and counts an emoji as two
_DAYS_BEFORE_1970 = 25_569

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_STYLES = (
    f'<styleSheet {_MAIN}><numFmts><numFmt numFmtId="164" formatCode="yyyy-mm-dd hh:mm:ss"/></numFmts>'
    '<fonts><font><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders><border/></borders><cellStyleXfs><xf numFmtId="0"/></cellStyleXfs>'
    '<cellXfs><xf numFmtId="0" xfId="0"/><xf numFmtId="164" xfId="0" applyNumberFormat="1"/></cellXfs>'
    '<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
)


def has_fragile_ids(tables: list[Path]) -> bool:
    for path in tables:
        with ParquetFile(path) as file:
            names = [name for name in file.schema.names if name in _ID_COLUMNS]
            for part in file.iter_batches(columns=names):
                if any(pc.any(pc.match_substring_regex(column, _FRAGILE_ID)).as_py() for column in part.columns):
                    return True
    return False


def write_workbook(path: Path, tables: list[Path]) -> None:
    sheets: list[str] = []
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for table in tables:
            for number, pieces in groupby(_sheets(table), itemgetter(0)):
                sheets.append(table.stem if number == 1 else f"{table.stem} {number}")
                with archive.open(f"xl/worksheets/sheet{len(sheets)}.xml", "w") as sheet:
                    sheet.write(f"{DECLARATION}<worksheet {_MAIN}><sheetData>".encode())
                    sheet.writelines(rows for _, rows in pieces)
                    sheet.write(b"</sheetData></worksheet>")
        for name, text in _other_parts(sheets).items():
            with archive.open(name, "w") as part:  # `writestr` would date it, and a run must repeat to the same bytes
                part.write(f"{DECLARATION}{text}".encode())


def _sheets(table: Path) -> Iterator[tuple[int, bytes]]:
    """Rows, with the number of the sheet that they go on."""
    with ParquetFile(table) as file:
        header = _rows([pa.array([name]) for name in file.schema.names])
        number, count, size = 1, 0, 0
        yield number, header
        for batch in file.iter_batches(BATCH_ROWS):
            rows = _rows(batch.columns)
            count, size = count + len(batch), size + len(rows)
            if count > _ROWS_PER_SHEET or size > _BYTES_PER_SHEET:
                number, count, size = number + 1, len(batch), len(rows)
                yield number, header
            yield number, rows


def _rows(columns: list[pa.Array]) -> bytes:
    return as_bytes(joined("<row>", *(_cells(column).fill_null("<c/>") for column in columns), "</row>"))


def _cells(column: pa.Array) -> pa.Array:
    if column.type == TEXT:
        cut = pc.utf8_slice_codeunits(column, 0, _LONGEST_CELL)
        literal = pc.replace_substring_regex(cut, "_(x[0-9A-Fa-f]{4})", r"_x005F_\1")  # Excel reads _x0041_ as A
        return joined('<c t="inlineStr"><is><t xml:space="preserve">', escaped(literal), "</t></is></c>")
    if column.type == TIME:
        days = pc.divide(column.cast(COUNT).cast(NUMBER, safe=False), float(DAY))
        return joined('<c s="1"><v>', escaped(pc.add(days, _DAYS_BEFORE_1970)), "</v></c>")
    if column.type == FLAG:
        return joined('<c t="b"><v>', escaped(column.cast(COUNT)), "</v></c>")
    return joined("<c><v>", escaped(column), "</v></c>")


def _other_parts(sheets: list[str]) -> dict[str, str]:
    def relations(targets: dict[str, str]) -> str:
        links = (
            f'<Relationship Id="rId{number}" Type="{_RELATIONS}/{kind}" Target="{target}"/>'
            for number, (target, kind) in enumerate(targets.items(), 1)
        )
        return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{"".join(links)}</Relationships>'

    numbered = list(enumerate(sheets, 1))
    parts = {f"worksheets/sheet{number}.xml": "worksheet" for number, _ in numbered} | {"styles.xml": "styles"}
    listed = "".join(f'<sheet name="{name}" sheetId="{number}" r:id="rId{number}"/>' for number, name in numbered)
    types = "".join(
        f'<Override PartName="/xl/{name}" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml'
        f'.{kind}+xml"/>'
        for name, kind in (parts | {"workbook.xml": "sheet.main"}).items()
    )
    return {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types"><Default Extension="rels"'
        f' ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{types}</Types>',
        "_rels/.rels": relations({"xl/workbook.xml": "officeDocument"}),
        "xl/_rels/workbook.xml.rels": relations(parts),
        "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATIONS}"><sheets>{listed}</sheets></workbook>',
        "xl/styles.xml": _STYLES,
    }
