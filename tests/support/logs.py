"""Search logs to test with, and the commands that read them."""

import csv
import gc
import io
import json

from click.testing import CliRunner

from mining import file_commands
from tests.support.portal import work


def table(sessions, **columns):
    """CSV of lists of terms. A further column is a value, or a function of the session's number."""
    writer = csv.writer(text := io.StringIO())
    writer.writerow(["session", "term", *columns])
    for number, terms in enumerate(sessions):
        more = [value(number) if callable(value) else value for value in columns.values()]
        writer.writerows([number, term, *more] for term in terms)
    return text.getvalue().encode()


def zebra(sessions, first=1, time="10:00:00-05/03", address="192.0.2.{}", hits=4):
    lines = []
    for number, terms in enumerate(sessions, first):
        start = f"{time} zebrasrv({number})"
        lines.append(f"{start} [session] Session - OK {number} tcp:{address.format(number)} PID=7")
        lines += [
            f"{start} [request] Search books OK {hits} {place} 1+0 RPN @attrset Bib-1 "
            f'@attr 1=21 "{term}"'
            for place, term in enumerate(terms, 1)
        ]
    return "".join(f"{line}\n" for line in lines).encode()


FIREFOX = "Mozilla/5.0 (X11; Linux x86_64; rv:130.0) Gecko/20100101 Firefox/130.0"


def build_access_line(target, address="192.0.2.1", at=None, suffix="", agent=FIREFOX):
    time = f"{at:%d/%b/%Y:%H:%M:%S}" if at else "05/Mar/2026:10:00:00"
    return f'{address} - - [{time} +0000] "GET {target} HTTP/1.1" 200 9 "-" "{agent}"{suffix}\n'


def on_file(folder, name, content, *options):
    """The JSON lines that a command prints, and its remarks."""
    (path := folder / "some.log").write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )
    arguments = [str(path), *map(str, options)]
    done = CliRunner().invoke(getattr(file_commands, name), arguments, catch_exceptions=False)
    gc.enable()  # The command, which expects to end, turns it off.
    assert done.exit_code == 0, done.output
    return [json.loads(line) for line in done.stdout_bytes.splitlines()], done.stderr


def loaded(admin, content, **options):
    file = io.BytesIO(content)
    file.name = "server.log"
    sent = admin.api.post("/api/v1/mining/logs/", {"file": file, **options})
    work()
    return admin.call("GET", f"mining/logs/{sent.json()['id']}/")


def mined(admin, **choices):
    run = admin.call("POST", "mining/runs/", choices)["id"]
    work()
    return admin.call("GET", f"mining/runs/{run}/")


def communities(admin, run, **query):
    found = admin.list(f"mining/runs/{run['id']}/vocabularies/", **query)
    return sorted(sorted(term for term, _ in each["terms"]) for each in found)
