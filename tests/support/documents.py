"""Builds small Office files, images and archives in memory."""

import io
import zipfile

import pptx
import xlsxwriter
from PIL import Image

_WORD_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_OPENDOCUMENT_NAMESPACE = "urn:oasis:names:tc:opendocument:xmlns"


def make_zip(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    return buffer.getvalue()


def make_docx(heading, text):
    body = (
        f'<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>{heading}</w:t></w:r></w:p>'
        f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>"
    )
    document = f'<w:document xmlns:w="{_WORD_NAMESPACE}"><w:body>{body}</w:body></w:document>'
    return make_zip({"word/document.xml": document})


def make_pptx(titles):
    presentation = pptx.Presentation()
    for title in titles:
        presentation.slides.add_slide(presentation.slide_layouts[0]).shapes.title.text = title
    presentation.save(buffer := io.BytesIO())
    return buffer.getvalue()


def make_xlsx(**sheets):
    """A sheet is a list of rows, or a dict of cells by name."""
    with xlsxwriter.Workbook(buffer := io.BytesIO(), {"in_memory": True}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for cell, value in rows.items() if isinstance(rows, dict) else ():
                sheet.write(cell, value)
            for row_index, row in enumerate(rows) if isinstance(rows, list) else ():
                sheet.write_row(row_index, 0, row)
    return buffer.getvalue()


def make_ods(name, rows):
    cell_template = (
        '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    )
    body = "".join(
        f"<table:table-row>{''.join(map(cell_template.format, r))}</table:table-row>" for r in rows
    )
    namespaces = " ".join(
        f'xmlns:{n}="{_OPENDOCUMENT_NAMESPACE}:{n}:1.0"' for n in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {namespaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="{name}">{body}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    media_type = "application/vnd.oasis.opendocument.spreadsheet"
    return make_zip(
        {"mimetype": media_type, "META-INF/manifest.xml": "<m/>", "content.xml": content}
    )


def make_picture(image_format):
    Image.new("RGB", (60, 40), "red").save(buffer := io.BytesIO(), image_format)
    return buffer.getvalue()
