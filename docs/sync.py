"""Fill each block between `<!-- PATH -->` and `<!-- end -->` in the docs with that file of the repository."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"<!-- (\S+/\S+) -->\n.*?<!-- end -->", re.DOTALL)


def filled(text: str) -> str:
    def block(match: re.Match[str]) -> str:
        path = ROOT / match[1]
        content = path.read_text("utf-8")
        if path.suffix != ".md":
            content = f"```{'python' if path.suffix == '.py' else path.suffix[1:] or 'snakemake'}\n{content}```\n"
        return f"<!-- {match[1]} -->\n{content}<!-- end -->"

    return BLOCK.sub(block, text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(filled(page.read_text("utf-8")), "utf-8")
