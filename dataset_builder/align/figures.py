"""Find each figure's picture, and set aside the text inside it."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from dataset_builder.align.evidence import Evidence
from dataset_builder.align.placement import FREE, IN_PICTURE, Placement, gaps_in
from dataset_builder.align.units import Unit
from dataset_builder.document import Float, FloatKind, Part, Picture
from dataset_builder.pdf.geometry import Rect, union
from dataset_builder.pdf.ink import find_shapes
from dataset_builder.pdf.lines import Line

PANEL_CAPTION = re.compile(r"\(\w\) \S")
_RULE = 5
"""A shape thinner than this many pixels is a rule."""
_SIZEABLE = 30
_LABEL_REACH = 110


@dataclass(slots=True)
class PrintedPicture:
    unit: Unit
    """The first picture of its figure."""
    page: int
    box: Rect


def place_pictures(placement: Placement, evidence: Evidence) -> list[PrintedPicture]:
    captioned: dict[int, list[Unit]] = defaultdict(list)
    bare: dict[int, list[Unit]] = defaultdict(list)
    for name, flow in placement.flows.items():
        if isinstance(name, Float) and (
            any(map(_is_picture, flow)) or (name.kind is FloatKind.FIGURE and all(unit.is_caption for unit in flow))
        ):
            placed = [unit for unit in flow if unit.stretches]
            picture = next(filter(_is_picture, flow), flow[0])
            for page in {placement.first_page(unit) for unit in placed}:
                captioned[page].append(picture)
            # Only a caption that belongs to the back matter, unlike its picture, may be left unprinted.
            optional = not placed and picture.block.part is Part.BODY
            if not any(unit.key and not (optional and unit.block.part is Part.BACK) for unit in flow):
                _note_bare(placement, picture, bare)
        elif isinstance(name, Part):
            for _, missing, _ in gaps_in(flow):
                for unit in filter(_is_picture, missing):
                    _note_bare(placement, unit, bare)
    pictures = []
    lost_captions = {
        unit.key for unit in placement.units if unit.is_caption and not unit.stretches and len(unit.key) > 4
    }
    for page in sorted(captioned.keys() | bare.keys()):
        layout = _Layout(placement, page, evidence, lost_captions)
        found = layout.assign(captioned[page])
        if bare[page]:
            found += layout.assign_bare(bare[page])
        pictures += [layout.with_its_text(picture) for picture in found]
    return pictures


def _is_picture(unit: Unit) -> bool:
    return isinstance(unit.block, Picture)


def _note_bare(placement: Placement, picture: Unit, bare: dict[int, list[Unit]]) -> None:
    """A picture without a caption is looked for on the pages of the text around it."""
    units, number = placement.units, picture.number
    before = next((units[n] for n in range(number - 1, max(number - 50, -1), -1) if units[n].stretches), None)
    after = next((unit for unit in units[number + 1 : number + 50] if unit.stretches), None)
    for page in placement.pages_between(before, after)[:3]:
        bare[page].append(picture)


class _Layout:
    def __init__(self, placement: Placement, page: int, evidence: Evidence, lost_captions: set[str]) -> None:
        self.lost_captions = lost_captions
        self.placement, self.page, self.evidence = placement, page, evidence
        lines = placement.lines_on(page)
        self.owned = [(unit, line) for line in lines if (unit := placement.unit_of(line))]
        self.boxes = np.array([line.box for _, line in self.owned]).reshape(-1, 4)
        self.free = [line for line in lines if not placement.unit_of(line)]
        self.shapes = self._shapes()
        self.main_captions: set[Unit] = set()

    def _crossed(self, rect: Rect) -> list[Unit]:
        """The units with a line inside an area."""
        left, top, right, bottom = self.boxes.T
        inside = (left < rect.right - 3) & (right > rect.left + 3) & (top < rect.bottom - 4) & (bottom > rect.top + 4)
        return [self.owned[index][0] for index in inside.nonzero()[0].tolist()]

    def _shapes(self) -> list[Rect]:
        page = self.placement.printed.pages[self.page]
        mask = page.graphics.mask
        width, height = page.size
        furniture = [line.box for line in page.lines if self.placement.owner[line.start] < FREE and not line.turn]
        top = max((box.bottom for box in furniture if box.bottom < 0.12 * height and box.width > 25), default=0)
        bottom = min((box.top for box in furniture if box.top > 0.88 * height and box.width > 25), default=height)
        # Logos and rules in the head or the foot of the page are no part of any figure.
        found = find_shapes(mask, Rect(0, top, width, bottom))
        pending = [(shape, 0) for shape in found if shape.bottom > 0.08 * height and shape.top < 0.93 * height]
        shapes = []
        while pending:
            shape, depth = pending.pop()
            if not self._crossed(shape):
                shapes.append(shape)
            elif depth < 4 and min(shape.width, shape.height) > _SIZEABLE:
                # A frame may hold both a picture and its caption.
                inner = find_shapes(mask, shape.grown(-4))
                if len(inner) == 1 and inner[0].width > shape.width - 10 and inner[0].height > shape.height - 10:
                    pending.append((inner[0], depth + 1))
                else:
                    pending += [(part, depth + 1) for part in inner]
            elif all(unit.block.floating for unit in self._crossed(shape)):
                shapes.append(shape.grown(4 * depth))
        return shapes

    def assign(self, figures: list[Unit]) -> list[PrintedPicture]:
        """Give each shape to the nearest caption that no other text keeps it from."""
        captions = {}
        for figure in figures:
            lines = [line for unit, line in self.owned if unit.flow == figure.flow]
            if lines:
                captions[figure] = (union(line.box for line in lines), lines[0].turn)
                longest = max(
                    {unit for unit, _ in self.owned if unit.flow == figure.flow},
                    key=lambda unit: (len(unit.key), unit.number),
                )
                self.main_captions.add(longest)
        grown: dict[Unit, Rect] = {}
        for solid in (True, False):
            for shape in sorted(self.shapes, key=lambda shape: -shape.width * shape.height):
                if (min(shape.width, shape.height) > _RULE) != solid:
                    continue
                options = []
                for figure, (caption, turn) in captions.items():
                    picture = grown.get(figure)
                    cost = self._cost(shape.turned(turn), caption.turned(turn))
                    if picture:
                        cost = min(cost, max(shape.distance(picture), 0))
                    if not solid and not (picture and shape.distance(picture) < 25 and shape.width < picture.width + 9):
                        continue
                    if self._clear(figure, shape, picture, caption):
                        options.append((cost, figure.number, figure))
                if options:
                    figure = min(options)[2]
                    grown[figure] = union([shape, grown.get(figure, shape)])
        self.shapes = [s for s in self.shapes if not any(box.holds_centre(s) for box in grown.values())]
        return [PrintedPicture(figure, self.page, box) for figure, box in grown.items()]

    @staticmethod
    def _cost(shape: Rect, caption: Rect) -> float:
        """Captions stand under their pictures, less often beside them, and seldom above."""
        if shape.gap_y(caption) < -5:
            return max(shape.gap_x(caption), 0) + 40
        above = shape.centre_y < caption.centre_y
        return shape.gap_y(caption) * (1 if above else 3) + 4 * max(shape.gap_x(caption), 0) + (0 if above else 250)

    def _clear(self, figure: Unit, shape: Rect, picture: Rect | None, caption: Rect) -> bool:
        if picture:
            between = union([shape, picture])
            if shape.height < 0.3 * picture.height and self.main_captions.intersection(self._crossed(between)):
                return False
        elif shape.gap_y(caption) < -5:
            between = Rect(
                min(shape.left, caption.left),
                max(shape.top, caption.top),
                max(shape.right, caption.right),
                min(shape.bottom, caption.bottom),
            )
        else:
            between = Rect(shape.left, min(shape.top, caption.bottom), shape.right, max(shape.bottom, caption.top))
        return all(unit.flow == figure.flow for unit in self._crossed(between))

    def assign_bare(self, pictures: list[Unit]) -> list[PrintedPicture]:
        shapes = [shape for shape in self.shapes if min(shape.width, shape.height) > 2 * _SIZEABLE]
        shapes.sort(key=lambda shape: -shape.width * shape.height)
        chosen = sorted(shapes[: len(pictures)], key=lambda shape: (shape.top, shape.left))
        return [PrintedPicture(unit, self.page, shape) for unit, shape in zip(pictures, chosen, strict=False)]

    def with_its_text(self, picture: PrintedPicture) -> PrintedPicture:
        """Grow a picture over its tick labels, titles and legends."""
        box = drawn = picture.box
        candidates = [line for line in self.free if drawn.holds_centre(line.box) or self._may_label(line, drawn)]
        candidates = [line for line in candidates if not self._is_caption(line)]
        while near := [line for line in candidates if self._belongs(line, box, picture.unit)]:
            for line in near:
                self.placement.give(IN_PICTURE, line.start, line.stop)
            taken = {line.start for line in near}
            self.free = [line for line in self.free if line.start not in taken]
            candidates = [line for line in candidates if line.start not in taken]
            box = union([box, *(line.box for line in near)])
        for unit, line in self.owned:
            # A frame may go round the caption too.
            if (
                unit in self.main_captions
                and unit.flow == picture.unit.flow
                and box.centre_y < line.box.top < box.bottom
                and box.holds_centre(line.box)
            ):
                box = box._replace(bottom=line.box.top)
        return PrintedPicture(picture.unit, picture.page, box)

    def _is_caption(self, line: Line) -> bool:
        """A caption that was not placed is still no text inside a picture."""
        printed = self.placement.printed
        if printed.key_of(line) in self.lost_captions:
            return True
        if printed.key[line.start] == "(" and printed.font.item(line.start) in self.evidence.proven_fonts:
            return bool(PANEL_CAPTION.match(printed.text_in([line])))
        return len(line) > 15 and self.evidence.opens_caption(printed.text_in([line]))

    def _may_label(self, line: Line, drawn: Rect) -> bool:
        """A label stands near its drawing, and is no line of the byline."""
        reach = _LABEL_REACH / (2 if self.evidence.is_body_text(line) else 1)
        in_byline = len(line) > 6 and self.page < 2 and self.placement.printed.key_of(line) in self.evidence.byline
        return line.box.distance(drawn) < reach and not in_byline

    def _above_caption(self, own: Rect, box: Rect, figure: Unit) -> bool:
        return own.top > box.top and any(
            unit.flow == figure.flow and line.box.top > own.top for unit, line in self.owned
        )

    def _belongs(self, line: Line, box: Rect, figure: Unit) -> bool:
        own = line.box
        if box.holds_centre(own):
            return True
        distance = own.distance(box)
        if len(line) < 5 and own.gap_x(box) < 0 and distance < 2 * line.size and self._above_caption(own, box, figure):
            return True  # a panel's letter
        if distance > 50:
            return False
        if self.placement.printed.pages[self.page].scan and len(line) <= 40:
            # OCR knows no fonts to tell a label by, and a pale axis is lost, so it need only be on the picture's side.
            between = self._crossed(union([box, own]))
            near = distance < (4 if len(line) < 6 else 2.5) * line.size
            return near and all(unit.flow == figure.flow and unit not in self.main_captions for unit in between)
        if self.placement.printed.font.item(line.start) in self.evidence.proven_fonts:
            reach = 0.3 if len(line) > 40 else 0.7 if own.gap_y(box) > 0 else 2
            if distance > reach * line.size:
                return False
        elif len(line) > 60 and distance > line.size:
            return False
        return all(unit.flow == figure.flow for unit in self._crossed(union([box, own])))
