import copy
import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from django import forms
from django.conf import settings
from django.forms.utils import pretty_name
from django.template.base import Lexer, TokenType
from django.utils.functional import Promise

from accounts.models import User
from tests.support.mailbox import text_of
from tests.support.portal import work

ROOT = Path(__file__).parents[2]
NAMES = r"Cyclades|BibTeX|RIS|CSL-JSON|CSV|GraphML|DOI|ORCID iD|UTF-8|arxiv\.org/abs"
SHOWN_ATTRIBUTE = r'\s(?:aria-label|placeholder|title|alt|data-confirm|data-done)="([^"]*)"'
# A literal that a filter or an included template shows. Codes start with a small letter.
SHOWN_LITERAL = r"""(?:\|(?:default|yesno):|=)["']([A-Z][a-z][^"']*)|\|(pluralize)"""


def unmarked(source):
    html, literals, is_marked = "", [], False
    for token in Lexer(source).tokenize():
        if token.token_type == TokenType.TEXT:
            html += "" if is_marked else token.contents
        elif token.token_type != TokenType.COMMENT:
            is_marked |= token.contents.startswith("blocktranslate")
            is_marked &= token.contents != "endblocktranslate"
            literals += map("".join, re.findall(SHOWN_LITERAL, token.contents))
            html += " "
    between_tags = re.split(r"<code>.*?</code>|<kbd>.*?</kbd>|<[^>]*>", html)
    texts = [*between_tags, *re.findall(SHOWN_ATTRIBUTE, html)]
    texts = [re.sub(rf"{NAMES}|&#?\w+;|\w*\d\w*", "", text).strip() for text in texts]
    return literals + [text for text in texts if re.search("[A-Za-z]", text)]


def test_no_template_holds_unmarked_text():
    templates = [path for path in (ROOT / "templates").rglob("*") if path.is_file()]
    found = {path.name: texts for path in templates if (texts := unmarked(path.read_text()))}
    assert len(templates) > 100
    assert found == {}
    faulty = '<a title="Up">{% translate "Go" %} on</a>{{ x|default:"None" }}{{ n|pluralize }}'
    assert unmarked(faulty) == ["None", "pluralize", "on", "Up"]


def test_no_form_leaves_django_to_make_a_label_from_a_name():
    """Such a label is in no catalogue."""
    paths = ROOT.glob("*/forms.py")
    things = [
        x for path in paths for x in vars(import_module(f"{path.parent.name}.forms")).values()
    ]
    found = [
        f"{form.__name__}.{name}"
        for form in things
        if isinstance(form, type) and issubclass(form, forms.BaseForm)
        if form.__module__.partition(".")[0] in settings.OWN_APPS
        if form.__name__ != "Narrowing"  # Its page writes the controls itself.
        for name, field in form.base_fields.items()
        if not field.widget.is_hidden
        if field.label in (None, pretty_name(name)) and not isinstance(field.label, Promise)
    ]
    assert found == []


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


@pytest.fixture
def pseudo_language(settings, tmp_path):
    """Made as the docs say. Each message starts with a mark and a double quote."""
    environment = os.environ | {"CYCLADES_HOME": str(tmp_path)}
    environment.pop("DJANGO_SETTINGS_MODULE", None)
    only_show = "--dry-run", "--no-print-directory"
    recipe = run("make", *only_show, "messages", "LOCALE=eo", f"UV={sys.executable}", cwd=ROOT)
    extract, compile_all = recipe.replace(" run python", "").replace("\\\n", "").splitlines()[-2:]
    run("sh", "-c", extract, cwd=ROOT, env=environment)
    catalogue = tmp_path / "locale/eo/LC_MESSAGES/django.po"
    english = run("msgen", "--no-wrap", catalogue)
    catalogue.write_text(re.sub(r'(?m)^(msgstr(?:\[\d\])? ")(?!"$)', r'\1¡\\"', english))
    run("sh", "-c", compile_all, cwd=ROOT, env=environment)
    settings.LOCALE_PATHS, settings.LANGUAGE_CODE = [tmp_path / "locale"], "eo"
    settings.TEMPLATES = copy.deepcopy(settings.TEMPLATES)  # Loaded templates keep their words.


def test_a_catalogue_reaches_pages_refusals_and_mail(pseudo_language, admin, owner, smtp):
    folder = owner.folder("<Tides>")
    owner.link(folder)
    page = owner.sees(f"/folders/{folder}/")
    assert '<html lang="eo">' in page
    assert "¡&quot;1 item<" in page
    assert 'aria-label="¡&quot;Your account"' in page
    assert 'data-copied="¡&quot;Copied."' in page
    assert "¡&quot;New folder in &lt;Tides&gt;" in owner.sees(f"/folders/{folder}/new/")
    assert "¡&quot;Full name" in owner.sees("/settings/")

    refusal = owner.attempt("POST", f"folders/{folder}/threads/", {"title": "A", "text": "B"})
    assert refusal.json()["detail"] == '¡"Only community and project folders have a forum.'

    User.objects.filter(pk=admin.id).update(full_name="O'Neil")
    admin.submits("/admin/registration/", email="new@example.org")
    work()
    [mail] = smtp.to("new@example.org")
    assert mail["Subject"] == "[Cyclades] ¡\"O'Neil invites you"
    assert text_of(mail).startswith("¡\"O'Neil invites you to a Cyclades library.")


@pytest.mark.parametrize(("code", "result"), [("pt_BR", "pt-br"), ("zz", "must be a code")])
def test_the_language_is_one_with_a_catalogue(code, result):
    command = sys.executable, "-c", "from cyclades.settings import *; print(LANGUAGE_CODE)"
    environment = os.environ | {"CYCLADES_LANGUAGE": code}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, cwd=ROOT)
    assert result in done.stdout + done.stderr
