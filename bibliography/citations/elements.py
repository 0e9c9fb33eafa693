"""Subclasses of citeproc-py's style elements, where 0.13 departs from CSL 1.0.2 or citeproc-js."""

import re
import time
from collections import Counter
from typing import Any

from citeproc import model
from citeproc.source import LiteralDate, VariableError
from citeproc.string import String

from bibliography.citations.markup import END_OF_QUOTE
from bibliography.citations.title_case import to_title_case
from core.text import fold

MAX_MACRO_CHARACTERS = 200_000

_TERM_FALLBACKS = {"verb-short": "verb", "symbol": "short"}
_NUMERIC = re.compile(r"[a-z]*\d+[a-z]*(?: ?[-–,&] ?[a-z]*\d+[a-z]*)*", re.IGNORECASE)


class RenderLimitExceeded(Exception):
    pass


class RenderState:
    """What the elements of one parsed style share. lxml does not keep attributes on elements."""

    def __init__(self, macros: dict[str, Any], cpu_seconds: float) -> None:
        self.deadline = time.thread_time() + cpu_seconds
        self.is_numbered = True
        self.macros = macros
        self.terms: dict[tuple[Any, ...], Any] = {}
        self.has_year_suffix: dict[str, bool] = {}
        self.counts: Counter[str] = Counter()
        self.rendered_variables: list[str] = []
        self.suppressed_variables: set[str] = set()


class Element(model.CitationStylesElement):
    @property
    def state(self) -> RenderState:
        state: RenderState = self.get_root().render_state
        return state

    def get_macro(self, name: str) -> Any:
        return self.state.macros[name]

    def get_term(self, name: str, form: str | None = None, **options: Any) -> Any:
        """A form that the locale lacks falls back to a longer one."""
        key = (name, form, *options.values())
        if key not in self.state.terms:
            term = super().get_term(name, form, **options)
            if term is None and form:
                term = self.get_term(name, _TERM_FALLBACKS.get(form), **options)
            self.state.terms[key] = term
        return self.state.terms[key]


class TitleCased(model.TextCased):
    def case(self, text: Any, language: str | None = None) -> Any:
        if self.get("text-case") == "title":
            return String(to_title_case(str(text))) if language in ("en", None) else text
        return super().case(String(text), language)


def _render_variable(element: Element, variable: str, render: Any) -> Any:
    """Count the call for enclosing groups, and skip a variable that was used as a substitute."""
    state = element.state
    state.counts["called"] += 1
    if variable in state.suppressed_variables:
        return None
    if text := render():
        state.counts["rendered"] += 1
        state.rendered_variables.append(variable)
    return text


def _render_unless_variables_are_empty(element: Element, render: Any) -> Any:
    counts = element.state.counts
    called_before, rendered_before = counts["called"], counts["rendered"]
    text = render()
    if counts["called"] > called_before and counts["rendered"] == rendered_before:
        return None
    if text:  # To its parent, a group that is not empty counts as a variable.
        counts["rendered"] += 1
    return text


class Style(Element, model.Style):
    def has_explicit_year_suffix_element(self, layout: Any) -> bool:
        """The library searches all macros at each date, which is most of its time for Chicago."""
        section, results = layout.getparent().tag, self.state.has_year_suffix
        if section not in results:
            results[section] = super().has_explicit_year_suffix_element(layout)
        return results[section]


class Layout(Element, model.Layout):
    def render_children(self, item: Any, delimiter: str = "", **options: Any) -> Any:
        self.state.suppressed_variables.clear()
        self.state.rendered_variables.clear()
        text = super().render_children(item, delimiter, **options)
        if text and self.state.is_numbered and self.getparent().get("second-field-align"):
            # Browsers and word processors get no tab stop, so a space sets the number off.
            first_field = str(self[0].render(item) or "")
            return first_field + " " + str(text).removeprefix(first_field).lstrip()
        return text


class Key(Element, model.Key):
    def sort_keys(self, items: list[Any], context: Any) -> list[Any]:
        keys = []
        for item in items:
            self.state.suppressed_variables.clear()
            keys += super().sort_keys([item], context)
        return [make_sort_key(key) for key in keys]


def make_sort_key(key: Any) -> Any:
    if not key or isinstance(key, int):
        return key or None
    return " ".join(re.sub(r"[^\w\s]", "", fold(str(key)).replace(",", " ")).split())


class Macro(Element, model.Macro):
    def render(self, item: Any, context: Any = None, sort_options: Any = None) -> Any:
        render = super().render
        text = _render_unless_variables_are_empty(self, lambda: render(item, context, sort_options))
        # Macros that call each other several times grow exponentially.
        if time.thread_time() > self.state.deadline or len(str(text)) > MAX_MACRO_CHARACTERS:
            raise RenderLimitExceeded
        return text


class Group(Element, model.Group):
    def process(self, item: Any, **options: Any) -> Any:
        delimiter = self.get("delimiter", "")
        return _render_unless_variables_are_empty(
            self, lambda: self.render_children(item, delimiter, **options)
        )


class Text(Element, TitleCased, model.Text):
    def process(self, item: Any, context: Any = None, **options: Any) -> Any:
        if (macro := self.get("macro")) and options.get("sort_options"):
            # The library loses the sort key's name options at a nested macro.
            return self.get_macro(macro).render(item, context, options["sort_options"]), None
        return super().process(item, context, **options)

    def _variable(self, item: Any, context: Any) -> Any:
        variable, render = self.get("variable"), super()._variable
        if variable == "citation-number" and not self.state.is_numbered:
            return None
        if variable == "year-suffix":
            return render(item, context)
        return _render_variable(self, variable, lambda: str(render(item, context) or ""))

    def quote(self, text: Any) -> Any:
        if self.get("quotes") != "true":
            return text
        marks = [
            str(self.get_single_term(f"{side}-{level}quote"))
            for level in ("", "inner-")
            for side in ("open", "close")
        ]
        opening, closing, inner_opening, inner_closing = marks
        inner_text = str(text).replace("“", inner_opening).replace("”", inner_closing)
        takes_punctuation = self.get_locale_option("punctuation-in-quote") == "true"
        return f"{opening}{inner_text}{END_OF_QUOTE if takes_punctuation else ''}{closing}"


class Number(Element, TitleCased, model.Number):
    def process(self, item: Any, **options: Any) -> Any:
        variable = self.get("variable")

        def render_number() -> Any:
            if variable == "citation-number":
                return str(item.number) if self.state.is_numbered else None
            name = "page" if variable == "page-first" else variable.replace("-", "_")
            value = str(item.reference[name])
            is_numeric = variable != "number" and _NUMERIC.fullmatch(value)  # 93-09 is no range.
            return self._process(value, variable) if is_numeric else value

        return _render_variable(self, variable, render_number)


class Date(Element, model.Date):
    def process(self, item: Any, *arguments: Any, **options: Any) -> Any:
        render = super().process
        variable = self.get("variable")
        if variable is None:  # A date format in the style's own locale.
            return render(item, *arguments, **options)
        has_year = "form" in self.attrib or any(part.get("name") == "year" for part in self)
        if not has_year and isinstance(item.reference.get(variable), LiteralDate):
            return None  # Or "in press" would also stand for the month and the day.
        if form := self.get("form"):  # The library joins the parts with the caller's delimiter.
            self.set("delimiter", self.get_date(form).get("delimiter", ""))
        return _render_variable(self, variable, lambda: render(item, *arguments, **options))


class Names(Element, model.Names):
    def process(self, item: Any, names_context: Any = None, **options: Any) -> Any:
        state = self.state
        state.counts["called"] += 1
        # In a substitute, also within a condition, an element without children takes its parent's.
        names_context = next(filter(len, (self, *self.iterancestors(self.tag))), self)
        if names_context.name is None:
            names_context.insert(0, self.makeelement(self.tag.removesuffix("s")))
        roles = self.get("variable").split()
        hidden_names = {
            name: item.reference.pop(name)
            for name in (role.replace("-", "_") for role in state.suppressed_variables & {*roles})
            if name in item.reference
        }
        try:
            text = super().process(item, names_context, **options)
        finally:
            item.reference.update(hidden_names)
        if text:
            state.counts["rendered"] += 1
            state.rendered_variables += [role for role in roles if role in item.reference]
        return text


class Substitute(Element, model.Substitute):
    def render(self, item: Any, **options: Any) -> Any:
        """Whatever stood in for the names, also through a macro, is not rendered again."""
        start = len(self.state.rendered_variables)
        text = super().render(item, **options)
        if not text:
            raise VariableError
        self.state.suppressed_variables.update(self.state.rendered_variables[start:])
        return text


class Name(Element, model.Name):
    def get_option(self, name: str, context: Any = None, sort_options: Any = None) -> Any:
        value = super().get_option(name, context, sort_options)
        if value == "after-inverted-name":  # The library treats this value as "never".
            is_inverted = self.get_option("name-as-sort-order", context)
            return "always" if is_inverted else "never"
        return value

    def initialize(self, given: str, mark: str, context: Any) -> str:
        layout = (self if context is None else context).get_layout()
        inherited = (element.get("initialize") for element in (self, *layout.iterancestors()))
        if next(filter(None, inherited), "true") == "true":
            return str(super().initialize(given, mark, context))
        # Only what is an initial already gets the mark.
        given = re.sub(r"(?<![\w'’])(\w)\.(?: |(?=-)|$)", lambda match: match[1] + mark, given)
        return given.replace(" -", "-").strip()


class Label(Element, TitleCased, model.Label):
    def _is_plural(self, item: Any) -> bool:
        name = self.get("variable").replace("-", "_")
        value = str(item.reference.get(name, ""))
        if name.startswith("number_of"):
            return value != "1"
        return name != "number" and bool(re.search(r"\d ?[-–,&] ?[a-zA-Z]*\d", value))


class If(Element, model.If):
    re_numeric = re.compile(rf"(?:{_NUMERIC.pattern})$", re.IGNORECASE)

    def _position(self, item: Any, context: Any) -> list[bool]:
        """A note stands for a work's first citation, and a bibliography has no positions."""
        section = (self if context is None else context).get_layout().getparent()
        is_note = section.tag.endswith("citation")
        return [is_note and position == "first" for position in self.get("position").split()]


class ElseIf(If):
    pass


class DatePart(Element, TitleCased, model.Date_Part):
    pass


class NamePart(Element, TitleCased, model.Name_Part):
    def format_part(self, given: str | None, family: str | None) -> Any:
        if not (given if self.get("name") == "given" else family):
            return given, family
        return [part and str(part) for part in super().format_part(given, family)]


ELEMENTS_BY_TAG = {
    re.sub(r"(?<=[a-z])(?=[A-Z])", "-", element.__name__).lower(): element
    for element in (*Element.__subclasses__(), ElseIf)
}
