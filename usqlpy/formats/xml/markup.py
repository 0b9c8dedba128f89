"""The content of a node as .NET writes it. lxml shows CDATA only in its own output, so that is rewritten."""

import re
from collections.abc import Mapping

from usqlpy.formats.xml.parsing import BLANKS, Node

_TOKEN = re.compile(r"<!\[CDATA\[.*?\]\]>|<!--.*?-->|<\?.*?\?>|<[^>]*>|[^<]+", re.DOTALL)
_LINE_END = re.compile(r"\r\n?|\n")
_BARE_LINE_FEED = re.compile(r"(?<!\r)\n")
_NAME = re.compile(r"<([^ />]+)")
_ATTRIBUTE = re.compile(r' ([^ =]+)="[^"]*"')


def escaped(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def with_windows_lines(text: str) -> str:
    """What XmlWriter made of line ends on the service."""
    return _LINE_END.sub("\r\n", text)


def with_line_end(text: str, line_end: str) -> str:
    return text if line_end == "\n" else _BARE_LINE_FEED.sub(line_end, text)


def written_content(element: Node) -> str:
    """What XmlWriter makes of all that is inside `element`."""
    if "<" not in (content := _content(element)):
        return with_windows_lines(content.replace("&#13;", "\r"))
    prefixed = {prefix: uri for prefix, uri in element.nsmap.items() if prefix}
    return with_windows_lines(_rewritten(content, prefixed, "&#x9;", keeps_blanks=True))


def inner_xml(element: Node, line_end: str) -> str:
    """XmlNode.InnerXml."""
    content = _content(element)
    if "<" not in content:
        return with_line_end(content.replace("&#13;", "\r"), line_end)
    keeps_blanks = element.xpath("boolean((ancestor-or-self::*|descendant::*)[@xml:space='preserve'])")
    return with_line_end(_rewritten(content, element.nsmap, "\t", keeps_blanks), line_end)


def outer_xml(root: Node, line_end: str) -> str:
    return with_line_end(_rewritten(_serialised(root), {}, "\t", keeps_blanks=True), line_end)


def _serialised(element: Node) -> str:
    from lxml import etree

    return str(etree.tostring(element, encoding="unicode", with_tail=False))


def _content(element: Node) -> str:
    whole = _serialised(element)
    return whole[whole.index(">") + 1 : whole.rindex("<")]


def _rewritten(content: str, inherited: Mapping[str | None, str], tab: str, keeps_blanks: bool) -> str:
    """Each of the `inherited` namespaces is declared on the outermost elements that use it."""
    pieces: list[str] = []
    declared: list[set[str | None]] = [set()]
    for token in _TOKEN.findall(content):
        if token[0] != "<":
            token = token.replace("&#13;", "\r")
            token = token if keeps_blanks or token.strip(BLANKS) else ""
        elif token[1] == "/":
            declared.pop()
        elif token[1] not in "!?":
            is_empty = token.endswith("/>")
            tag = token[: -1 - is_empty].replace("&#10;", "&#xA;").replace("&#13;", "&#xD;").replace("&#9;", tab)
            scope = set(declared[-1])
            if inherited:
                tag += _missing_declarations(tag, inherited, scope)
            if not is_empty:
                declared.append(scope)
            token = tag + (" />" if is_empty else ">")
        pieces.append(token)
    return "".join(pieces)


def _missing_declarations(tag: str, inherited: Mapping[str | None, str], scope: set[str | None]) -> str:
    """Adds to `scope` the prefixes that `tag` then declares."""
    attributes = _ATTRIBUTE.findall(tag)
    scope.update(name.partition(":")[2] or None for name in attributes if name.partition(":")[0] == "xmlns")
    names = [*_NAME.findall(tag), *(name for name in attributes if ":" in name)]
    used = dict.fromkeys(name.rpartition(":")[0] or None for name in names)
    missing = [prefix for prefix in used if inherited.get(prefix) and prefix not in scope]
    scope.update(missing)
    return "".join(f' xmlns{f":{prefix}" if prefix else ""}="{escaped(inherited[prefix])}"' for prefix in missing)
