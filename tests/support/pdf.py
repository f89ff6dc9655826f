"""Builds a small PDF with one line of text on each page."""


def make_pdf(pages):
    page_references = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{page_references}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for n, text in enumerate(pages):
        content_stream = f"BT /F1 6 Tf 20 700 Td ({text}) Tj ET" if text else ""
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {5 + 2 * n} 0 R"
            " /Resources << /Font << /F1 3 0 R >> >> >>",
            f"<< /Length {len(content_stream)} >>\nstream\n{content_stream}\nendstream",
        ]
    body, xref_table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for object_number, content in enumerate(objects, 1):
        xref_table += f"{len(body):010} 00000 n \n"
        body += f"{object_number} 0 obj\n{content}\nendobj\n"
    xref_size = len(objects) + 1
    trailer = f"trailer\n<< /Size {xref_size} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}xref\n0 {xref_size}\n{xref_table}{trailer}".encode()
