"""Masks secrets, account numbers, e-mail addresses and paths in text that is to be shared."""

import re

_SECRET_LABEL = r"(?:api[ _-]?key|token|secret|passw(?:or)?d|passphrase|passcode|pwd)"
_DOCUMENT_EXTENSION = r"(?:md|txt|pdf|docx?|xlsx?|pptx?|od[tsp]|csv|tsv|rtf|eml|env|ya?ml)"
_URL = re.compile(r"(https?://(?:[^/\s@]+@)?[^/\s?#]*)([^\s\"'<>]*[^\s\"'<>.,;:!?)])?", re.I)
_URL_COMPONENT = re.compile(r"[^/?&=#;]+")
_TOKEN_IN_URL = re.compile(
    r"""(?<![A-Za-z\d])(?=[A-Za-z\d]{8}) (?:[A-Za-z]*\d+[A-Za-z]+\d | \d*[A-Za-z]+\d+[A-Za-z])
      | (?<![A-Za-z\d])(?=[A-Za-z\d]{14})(?=[A-Za-z]*\d)\d*[A-Za-z]
      | [A-Za-z]{24} | \d{13} | (?<![A-Za-z])(?=[A-Za-z]{12})[a-z]*(?:[A-Z]+[a-z]{1,2}){4}
      | [\da-f]{8}(?:-[\da-f]{4}){3}""",
    re.VERBOSE,
)
_PRIVATE_TEXT = re.compile(
    rf"""(?P<secret>-----BEGIN[A-Z\ ]*KEY-----(?s:.*?)(?:-----END[A-Z\ ]*-----|\Z)
      | (?<=://)[^/\s@]+(?=@)
      | (?i:\b(?:\w*{_SECRET_LABEL}["']?\s*[:=]\s*
        | pass(?:word|phrase|code)\ (?:is|was):?\ | bearer\ ))
        (?:"[^"\n]*"|'[^'\n]*'|["']?[^\s"'&]+)
      | (?i:\b(?:{_SECRET_LABEL}|key|pin)(?:\ (?:for|of|to)(?:\ \S+){{1,3}}?)?\ (?:is|was):?\ )
        ["'`]?(?!https?:)(?=[^\s\d]*\d|[\w-]{{14}})[^\s"'`]{{3,}}[\w=]["'`]?
      | (?i:\b(?:{_SECRET_LABEL}|key)\ )["'`]?(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[\w-]{{8,}}["'`]?
      | (?<=[?&])(?:key|sig|signature|auth)=[^\s&]+
      | \b(?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|hf|tvly|npm)[-_][\w-]{{10,}}
      | \b(?:AKIA|ASIA|AIza)[\w-]{{12,}} | \beyJ[\w-]+\.[\w-]+\.[\w-]*)
    | (?P<iban>\b[A-Z]{{2}}\d\d(?:[\ -]?[A-Z\d]{{4}}){{2,7}}(?:[\ -]?[A-Z\d]{{1,3}})?\b
      | \b[a-z]{{2}}\d\d[\ -]?[a-z\d]{{4}}(?:[\ -]?\d){{7,26}}\b)
    | (?P<card>(?<![\w.,/-])(?:\d{{13,19}} | \d{{4}}[\ .-]\d{{6}}[\ .-]\d{{4,5}}
      | (?!(?:(?:19|20)\d\d\ ){{3}})\d{{4}}(?:[\ .\xa0-]\d{{4}}){{3}}(?:[\ -]\d{{3}})?)(?!\w))
    | (?P<email>(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+)
    | (?P<token>(?<![\w/-])(?=[\w+]*\d)(?=[\w+]*[A-Za-z])[A-Za-z\d+]{{24,}}(?:[/+]\w+)*=*)
    | (?P<url>(?<=://)[^\s"'@]+(?![^\s"']))
    | (?P<path>(?<=["'`])(?:(?:~?/|[A-Za-z]:\\)[^"'`\n]+|[^"'`\n/]+/[^"'`\n]+\.\w{{2,4}})(?=["'`])
      | (?:file://|(?<![\w/:.<])(?:~|\.\.?|\$HOME|/[\w.-]+)(?=/)|\b[A-Za-z]:(?=[\\/]\w)|\\(?=\\\w))
        (?:\S*(?:\ [^\s/\\]+){{0,2}}?\ [^\s/\\:~]+(?:[/\\]|(?=\.\w{{2,4}}\b)))*[^\s,;)]*
      | (?<![\w/\\.@:=?&<-])(?:
          [\w.-]+(?:[/\\][\w.-]+(?:\ [\w-]+){{0,3}}?){{1,16}}\.{_DOCUMENT_EXTENSION}\b
        | [\w.-]+(?:[/\\][\w.-]+){{1,16}}\.[A-Za-z][A-Za-z\d]{{0,4}}\b
        | (?=[\d/.-]*[^\W\d])[\w.-]+(?:(?:[/\\][\w.-]*\w){{2,}}[/\\]? | (?:[/\\][\w.-]+)?/(?!\S))
        | [\w.-]+\.{_DOCUMENT_EXTENSION}\b))""",
    re.VERBOSE,
)


def redact_text(text: str) -> str:
    """Replace each match with a placeholder such as `<secret>`. Names and other words are kept."""
    return _PRIVATE_TEXT.sub(_format_placeholder, _URL.sub(_redact_url, text))


def _format_placeholder(match: re.Match[str]) -> str:
    if match.lastgroup == "url":  # Matched only so that its path is not taken for a file's.
        host, slash, rest = match[0].partition("/")
        path, mark, query = rest.partition("?")
        return host + slash + path + _PRIVATE_TEXT.sub(_format_placeholder, mark + query)
    return "<secret>" if match.lastgroup == "token" else f"<{match.lastgroup}>"


def _redact_url(match: re.Match[str]) -> str:
    def redact_component(component: re.Match[str]) -> str:
        is_private = _TOKEN_IN_URL.search(component[0]) or redact_text(component[0]) == "<secret>"
        return "<secret>" if is_private else component[0]

    return match[1] + _URL_COMPONENT.sub(redact_component, match[2] or "")
