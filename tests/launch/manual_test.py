"""The manual's length, links and pictures. tests/python/docs_test.py runs its examples."""

import re
import unittest

from support import ROOT

MOST_WORDS = 15_000
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```$", "", page.read_text())


def anchors_in(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_in(page):
    """The file and the anchor of each relative link."""
    for name, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        yield (page.parent / name).resolve() if name else page, anchor


class ManualTest(unittest.TestCase):
    def test_it_is_short(self):
        words = {page.name: len(page.read_text().split()) for page in MANUAL}
        self.assertLessEqual(sum(words.values()), MOST_WORDS, words)

    def test_each_link_leads_somewhere(self):
        broken = [
            f"{page.name}: {target.name}#{anchor}"
            for page in [*MANUAL, ROOT / "CHANGELOG.md"]
            for target, anchor in links_in(page)
            if not target.exists() or (anchor and anchor not in anchors_in(target))
        ]
        self.assertEqual(broken, [])

    def test_the_readme_leads_to_each_page_and_each_picture_is_shown(self):
        self.assertEqual(set(MANUAL[1:]) - {target for target, _ in links_in(MANUAL[0])}, set())
        linked = {target for page in MANUAL for target, _ in links_in(page)}
        self.assertEqual(set(ROOT.glob("docs/*")) - linked, set())


if __name__ == "__main__":
    unittest.main(verbosity=2)
