"""Read DocBook 4 or 5: sections, paragraphs, lists, emphasis, code and MathML."""

from lxml import etree

from dataset_builder.document import Document, Heading, Listing, ListItem, Metadata, Paragraph, Picture, Style, Text
from dataset_builder.errors import PaperError
from dataset_builder.markup.inlines import plain_text, tidy
from dataset_builder.readers.formula import read_equations, read_formula
from dataset_builder.readers.mathml import local_name

STYLES = {"emphasis": Style.ITALIC, "literal": Style.CODE, "superscript": Style.RAISED, "subscript": Style.LOWERED}


def read_docbook(data, name):
    parser = etree.XMLParser(resolve_entities="internal", remove_comments=True, remove_pis=True)
    try:
        blocks = tuple(read_blocks(etree.fromstring(data, parser), level=1, depth=0))
    except etree.XMLSyntaxError as error:
        raise PaperError("malformed_xml", f"{name}: {error.msg}") from error
    title = next((plain_text(block.content) for block in blocks if isinstance(block, Heading)), None)
    return Document(blocks, Metadata(title=title))


def read_blocks(parent, level, depth):
    """What this passes over is not guessed at: a page that prints it is rejected."""
    for element in parent:
        match local_name(element):
            case "title":
                yield Heading(min(level, 5), tidy(read_inlines(element)))
            case "para" | "simpara":
                yield Paragraph(tidy(read_inlines(element)), depth)
            case "programlisting":
                yield Listing(tuple((Text(line),) for line in "".join(element.itertext()).strip("\n").split("\n")))
            case "math":
                yield from read_equations(element, None)
            case "mediaobject":
                yield Picture()
            case "listitem":
                blocks = list(read_blocks(element, level, depth + 1))
                number = len(element.xpath("preceding-sibling::*[local-name() = 'listitem']")) + 1
                first = blocks.pop(0).content if blocks and isinstance(blocks[0], Paragraph) else ()
                yield ListItem(f"{number}." if local_name(parent) == "orderedlist" else "*", first, depth)
                yield from blocks
            case tag:
                yield from read_blocks(element, level + tag.startswith(("sect", "chapter")), depth)


def read_inlines(parent, style=Style.PLAIN):
    yield Text(parent.text or "", style)
    for element in parent:
        if local_name(element) == "math":
            yield read_formula(element, None)
        else:
            bold = element.get("role") in ("bold", "strong")
            yield from read_inlines(element, style | (Style.BOLD if bold else STYLES.get(local_name(element), 0)))
        yield Text(element.tail or "", style)
