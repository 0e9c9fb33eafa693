"""How often our citations equal those of citeproc-js, and the CPU time of an entry.

    npm install --prefix DIRECTORY citeproc
    uv run python benchmarks/citation_agreement.py DIRECTORY BIBLIOGRAPHY...

Both get the same prepared entries, so this compares the rendering, not the preparation.
"""

import json
import random
import subprocess
import sys
import time
from pathlib import Path

import citeproc

from bibliography.citations import processor, styles
from bibliography.citations.preparation import prepare_entry
from bibliography.formats import reading

STYLE_NAMES = [*styles.DEFAULT_STYLES, "nature", "nlm-citation-sequence", "elsevier-harvard"]
ENTRY_COUNT = 200
SEED = 2027

REFERENCE_PROGRAM = """
const fs = require("fs");
const { xml, entries, locales } = JSON.parse(fs.readFileSync(0));
const system = {
  retrieveLocale: (language) => fs.readFileSync(`${locales}/locales-${language}.xml`, "utf8"),
  retrieveItem: (id) => ({ ...entries[id], id }),
};
const engine = new (require("citeproc").Engine)(system, xml);
engine.setOutputFormat("text");
console.log(JSON.stringify(Object.keys(entries).map((id) => {
  engine.updateItems([]);
  engine.updateItems([id]);
  return engine.makeBibliography()[1][0] ?? "";
})));
"""


def format_with_citeproc_js(descriptions, style, node_directory):
    prints_numbers = processor.prints_article_numbers(style)
    entries = [prepare_entry(csl, prints_article_numbers=prints_numbers) for csl in descriptions]
    request = {"xml": style.xml.decode(), "entries": entries, "locales": citeproc.LOCALES_PATH}
    command = ["node", "--eval", REFERENCE_PROGRAM]
    output = subprocess.check_output(
        command, input=json.dumps(request).encode(), cwd=node_directory
    )
    return json.loads(output.splitlines()[-1])


def main(node_directory, *paths):
    entries = [entry for path in paths for entry in reading.read(Path(path).read_bytes()).entries]
    descriptions = [entry.csl for entry in random.Random(SEED).sample(entries, ENTRY_COUNT)]
    for name in STYLE_NAMES:
        style = styles.load_style(name)
        expected_texts = format_with_citeproc_js(descriptions, style, node_directory)
        equal_count = sum(
            processor.format_bibliography([csl], style)[0].text.split() == expected.split()
            for csl, expected in zip(descriptions, expected_texts, strict=True)
        )
        start = time.process_time()
        processor.format_bibliography(descriptions, style)
        milliseconds = 1000 * (time.process_time() - start) / ENTRY_COUNT
        print(f"{name}: {equal_count} of {ENTRY_COUNT} equal, {milliseconds:.1f} ms an entry")


if __name__ == "__main__":
    main(*sys.argv[1:])
