"""Peak memory and CPU time of harvesting one OAI page whose records have very many authors.

Usage: large_author_lists.py [--records N] [--authors N]
"""

import argparse
import json
import random
import resource
import sys
from pathlib import Path

from support import cyclades, scratch_home, vocabulary

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.archive import Archive


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=450)
    parser.add_argument("--authors", type=int, default=2900)
    arguments = parser.parse_args()
    generator = random.Random(0)
    words = [*vocabulary(2 * arguments.authors)]
    names = [f"{word.title()}, {generator.choice('ABCDEFG')}." for word in words]
    with Archive() as archive, scratch_home() as environment:
        archive.page_size = arguments.records
        for index in range(arguments.records):
            creators = [*generator.sample(names, arguments.authors - 1), "Lastauthor, Z."]
            archive.put(index, title=" ".join(generator.sample(words, 8)), creator=creators)
        cyclades(environment, "archive", "add", "large", archive.url, "--delay", 0)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        peak_megabytes = cyclades(environment, "harvest")[2]
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        output = cyclades(environment, "search", "author:lastauthor", "--limit", 1, "--json")[0]
    cpu_seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{peak_megabytes} MB at peak, {cpu_seconds:.1f} CPU s")
    print(
        f"{json.loads(output)['count']} of {arguments.records} records found by their last author"
    )


if __name__ == "__main__":
    main()
