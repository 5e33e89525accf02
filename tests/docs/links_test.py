"""The manual's links lead somewhere, as do the pages that the code names."""

import pathlib
import re
import unittest

TOP = pathlib.Path(__file__).resolve().parents[2]
INDEX = TOP / "docs/README.md"
PAGES = sorted([*TOP.glob("*.md"), *TOP.glob("docs/**/*.md")])
CODE = ".ci cmake deploy estimation examples ingest models service sim_core tests tools".split()


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """Each relative link, as a path and an anchor."""
    for target in re.findall(r"\]\(([^):\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def is_there(path, anchor):
    return path.exists() and (not anchor or anchor in anchors(path))


class Links(unittest.TestCase):
    maxDiff = None

    def test_each_link_leads_to_a_file_and_a_heading(self):
        self.assertEqual([], [f"{page.relative_to(TOP)}: {path}#{anchor}" for page in PAGES
                              for path, anchor in links(page) if not is_there(path, anchor)])

    def test_the_index_names_every_page(self):
        self.assertEqual(set(), set(TOP.glob("docs/**/*.md")) - {INDEX} - dict(links(INDEX)).keys())

    def test_each_page_that_the_code_names_is_there(self):
        files = [*(file for folder in CODE for file in (TOP / folder).rglob("*")), *TOP.glob("*")]
        named = [(file, *found) for file in files if file.is_file() for found in
                 re.findall(r"(docs/[\w/-]+\.md)#?([\w-]*)", file.read_text(errors="replace"))]
        self.assertTrue(named)
        self.assertEqual([], [f"{file.relative_to(TOP)}: {page}#{anchor}"
                              for file, page, anchor in named if not is_there(TOP / page, anchor)])


unittest.main()
