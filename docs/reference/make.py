#!/usr/bin/env python3
"""Writes the reference pages beside it from the public headers. With --check, only fails if they are out of date."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
KERNELS, COMM = "kernels/include/halox", "comm/include/halox"
CPP_HEADERS = [f"{COMM}/{name}.hpp" for name in ("exchange", "fields", "options", "decomposition", "prepare")]
CPP_HEADERS += [f"{KERNELS}/{name}.hpp" for name in ("view", "containers", "box", "error")]
PAGES = {"c": ("C", [f"{COMM}/halox.h"]), "cpp": ("C++", CPP_HEADERS)}

NOT_PUBLIC = r"^namespace detail \{.*?^\}  // namespace detail$|^ private:.*?(?=^\};)|^#ifdef __cplusplus.*?^#endif"
COMMENT = r"((?:^///.*\n)*)"
CODE = r"^((?:template.*\n)?(?!namespace)[A-Za-z].*\n(?:\n*^ .*\n)*(?:\n*^\}(?!  // namespace).*\n)?)"
NAME = r"(?:struct|class|enum class|enum|using|concept|constexpr int) (?:\[\[\w+\]\] |\{ )?(\w+)|(\w+)\("


def declarations(header: str) -> Iterator[tuple[str, str]]:
    """The comment and the code of each: a line that starts in the first column, and the indented ones below it."""
    text = re.sub(NOT_PUBLIC, "", header, flags=re.DOTALL | re.MULTILINE)
    for match in re.finditer(COMMENT + CODE, text, re.MULTILINE):
        yield re.sub(r"^/// ?", "", match[1], flags=re.MULTILINE), match[2].replace("\n\n}", "\n}")


def section(path: str, language: str) -> str:
    header = (ROOT / path).read_text()
    introduction = re.sub(r"^// ?", "", header[: header.index("\n#")], flags=re.MULTILINE).replace("\n  ", "\n    ")
    parts = [f"## {Path(path).name}\n\n{introduction}\n"]
    for comment, code in declarations(header):
        name = re.search(NAME, re.sub(r"template <.*>", "", code))
        assert name, code
        parts.append(f"### {name[1] or name[2]}\n\n```{language}\n{code}```\n" + (f"\n{comment}" if comment else ""))
    return "\n".join(parts)


def main() -> None:
    for stem, (language, headers) in PAGES.items():
        heading = f"# Reference for {language}\n\n`docs/reference/make.py` writes this page from the headers.\n"
        text = "\n".join([heading, *(section(header, stem) for header in headers)])
        page = HERE / f"{stem}.md"
        if sys.argv[1:] != ["--check"]:
            page.write_text(text)
        elif page.read_text() != text:
            sys.exit(f"{page} is out of date; run {__file__}")


if __name__ == "__main__":
    main()
