"""Turn untrusted bytes into an element tree, with no DTD and no network."""

import re
from collections import Counter
from html.entities import html5

from lxml import etree
from lxml.etree import _Element as Element

from dataset_builder.errors import PaperError

MAX_DEPTH = 100

_PREDEFINED = {b"amp", b"lt", b"gt", b"quot", b"apos"}
# An unclosed section runs to the end, so that many of them cannot make the search quadratic.
_REFERENCE = re.compile(rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|&([A-Za-z][\w.-]*);", re.DOTALL)
_DECLARATION = re.compile(rb"<!ENTITY\s+(?:%\s+)?([\w.-]+)\s+(SYSTEM|PUBLIC)?")

# The NLM DTDs also declare the ISO Greek sets, which HTML left out.
_ISO_NAMES = "a b g d e z ee th i k l m n x o p r sf s t u ph kh ps oh"
_ISO_GREEK = dict(zip(_ISO_NAMES.split(), "αβγδεζηθικλμνξοπρςστυφχψω", strict=True))
_NOT_IN_HTML = (
    {f"{name}gr": letter for name, letter in _ISO_GREEK.items()}
    | {f"{name.upper()}gr": letter.upper() for name, letter in _ISO_GREEK.items()}
    | {"thetas": "θ", "Thetas": "Θ", "phis": "ϕ", "epsis": "ϵ"}
)


def parse(data: bytes, name: str) -> tuple[Element, Counter[str]]:
    """The root, with namespaces stripped from its tags, and a count of the entities that nothing defines."""
    declarations = _DECLARATION.findall(data)
    declared = _PREDEFINED | {entity for entity, _ in declarations}
    undefined: Counter[str] = Counter()

    def by_number(match: re.Match[bytes]) -> bytes:
        if match[1] is None or match[1] in declared:
            return match[0]
        entity = match[1].decode("ascii")
        text = html5.get(entity + ";") or _NOT_IN_HTML.get(entity)
        if text is None:
            undefined[f"&{entity};"] += 1
        return b"".join(b"&#%d;" % ord(char) for char in text or "\ufffd")

    parser = etree.XMLParser(resolve_entities="internal", no_network=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(_REFERENCE.sub(by_number, data), parser)
    except etree.XMLSyntaxError as error:
        raise _refusal(error, name, [entity.decode("ascii") for entity, external in declarations if external]) from None
    if root.xpath(f"boolean(.{'/*' * MAX_DEPTH})"):
        raise _too_deep(name)
    for element in root.iter(etree.Element):
        namespace, _, local_name = str(element.tag).rpartition("}")
        if namespace:
            element.tag = local_name
    return root, undefined


def _refusal(error: etree.XMLSyntaxError, name: str, external: list[str]) -> PaperError:
    if entity := next((entity for entity in external if f"'{entity}'" in error.msg), None):
        return PaperError("unsafe_xml", f"{name} uses the external entity '{entity}', which is never loaded")
    if re.search("amplification|entity (?:reference loop|nesting)", error.msg, re.IGNORECASE):
        return PaperError("unsafe_xml", f"{name} has entities that expand without bound")
    if "depth" in error.msg:
        return _too_deep(name)
    return PaperError("malformed_xml", f"{name} is not well-formed XML: {error.msg}")


def _too_deep(name: str) -> PaperError:
    return PaperError("too_deep", f"{name} nests elements more than {MAX_DEPTH} deep")
