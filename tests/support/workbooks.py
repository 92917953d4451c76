"""Workbooks written as XML, with what a spreadsheet library would not write."""

import io
import zipfile

TRANSITIONAL = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
STRICT = "http://purl.oclc.org/ooxml/spreadsheetml/main"
LINKS = {
    TRANSITIONAL: "http://schemas.openxmlformats.org/officeDocument/2006/relationships",
    STRICT: "http://purl.oclc.org/ooxml/officeDocument/relationships",
}


def text(value):
    return f'<c t="inlineStr"><is><t>{value}</t></is></c>'


def row(*cells, attributes=""):
    return f"<row {attributes}>{''.join(cell if cell.startswith('<') else text(cell) for cell in cells)}</row>"


def raw_workbook(rows, strings=(), namespace=TRANSITIONAL, prologue=""):
    links, own = LINKS[namespace], f'xmlns="{namespace}"'

    def related(**targets):
        each = (f'<Relationship Id="{kind}" Type="{links}/{kind}" Target="{to}"/>' for kind, to in targets.items())
        package = "http://schemas.openxmlformats.org/package/2006/relationships"
        return f'<Relationships xmlns="{package}">{"".join(each)}</Relationships>'

    def typed(part, kind):
        content = f"application/vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"
        return f'<Override PartName="/xl/{part}.xml" ContentType="{content}"/>'

    types = typed("workbook", "sheet.main") + typed("sheet", "worksheet") + typed("strings", "sharedStrings")
    sheets = '<sheets><sheet name="Staff" sheetId="1" r:id="worksheet"/></sheets>'
    shared = "".join(f'<si><t xml:space="preserve">{string}</t></si>' for string in strings)
    parts = {
        "[Content_Types].xml": f'<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">{types}</Types>',
        "_rels/.rels": related(officeDocument="xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": related(worksheet="sheet.xml", sharedStrings="/xl/strings.xml"),
        "xl/workbook.xml": f'<workbook {own} xmlns:r="{links}">{sheets}</workbook>',
        "xl/strings.xml": f"<sst {own}>{shared}</sst>",
        "xl/sheet.xml": f"{prologue}<worksheet {own}><sheetData>{rows}</sheetData></worksheet>",
    }
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        for name, content in parts.items():
            packed.writestr(name, content)
    return file.getvalue()
