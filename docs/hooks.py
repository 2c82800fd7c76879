"""MkDocs hooks that build the site from pages which are written to be read in the repository."""

import importlib
import logging
import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

from jaxgames.agents.players.loading import Player
from jaxgames.registry import default_games

ROOT = Path(__file__).parents[1]
LINK = re.compile(r"(?<=\]\()(?!https?:)[^)#\s]+")
MODULE_ROW = re.compile(r"^\| `(jaxgames[\w.]*)`", re.MULTILINE)
TYPES = "reference/types.md"
PAGES_AT_THE_ROOT = {"README.md": "index.md", "CHANGELOG.md": "changelog.md"}
log = logging.getLogger("mkdocs.hooks")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Adds the pages at the root, the API reference, and a page for each linked source file or folder."""

    def add(uri: str, markdown: str) -> None:
        if uri not in files.src_uris:
            files.append(File.generated(config, uri, content=markdown))

    for name, uri in PAGES_AT_THE_ROOT.items():
        add(uri, _read(ROOT / name))
    for module in MODULE_ROW.findall(_read(ROOT / "docs" / "reference.md")):
        add(f"reference/{module}.md", f"::: {module}")
    add(TYPES, _types_page())
    for page in files.documentation_pages():
        for link in LINK.findall(page.content_string):
            target = _target(page.src_uri, link)
            if _is_source(target) and (ROOT / target).exists():
                add(_site_uri(target), _source_page(target))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    """Points each link at its page in the site."""
    uri = page.file.src_uri
    if uri.startswith("source/"):
        return markdown
    if uri == "reference.md":
        markdown = MODULE_ROW.sub(r"| [`\1`](reference/\1.md)", markdown)
    folder = posixpath.dirname(uri) or "."
    return LINK.sub(lambda link: posixpath.relpath(_site_uri(_target(uri, link[0])), folder), markdown)


def on_page_content(html: str, page: Page, **_: object) -> str:
    """Fails a strict build if a module's page lacks one of its public names."""
    if page.file.src_uri.startswith("reference/") and page.file.src_uri != TYPES:
        module = importlib.import_module(page.file.name)
        for name in module.__all__:
            anchor = f"{module.__name__}.{name}"
            has_own_page = (ROOT / anchor.replace(".", "/")).is_dir()
            if f'id="{anchor}"' not in html and not has_own_page:
                log.warning("The API reference lacks %s", anchor)
    return html


def _types_page() -> str:
    """The classes of what `make` and `load` return."""
    kinds = [*(type(game) for game in default_games()), Player]
    options = "    options: {heading_level: 2, show_root_full_path: false, show_if_no_docstring: false}"
    introduction = "`make` and `load` return these. Each game also has the methods of `jaxgames.Game`."
    blocks = [f"::: {kind.__module__}.{kind.__name__}\n{options}" for kind in kinds]
    return "\n\n".join(["# Games and players", introduction, *blocks])


def _target(page_uri: str, link: str) -> str:
    """The path that a link names, from the root of the repository."""
    folder = "" if page_uri in PAGES_AT_THE_ROOT.values() else posixpath.dirname(f"docs/{page_uri}")
    return posixpath.normpath(posixpath.join(folder, link))


def _is_source(target: str) -> bool:
    is_in_site = target in PAGES_AT_THE_ROOT or target.startswith("docs/")
    return not is_in_site or target.endswith(".py") or (ROOT / target).is_dir()


def _site_uri(target: str) -> str:
    if _is_source(target):
        return f"source/{target}.md"
    return PAGES_AT_THE_ROOT.get(target, target.removeprefix("docs/"))


def _source_page(target: str) -> str:
    path = ROOT / target
    shown = sorted(path.glob("[!_.]*.*")) if path.is_dir() else [path]
    parts = ["---\nsearch: {exclude: true}\n---", f"# `{target}`"]
    for file in shown:
        if file.is_relative_to(ROOT / "docs") and file.suffix != ".py":  # The site serves these as they are.
            parts.append(f"- [{file.name}]({posixpath.relpath(file, ROOT / 'docs/source' / target / '..')})")
        else:
            parts += [f"## `{file.name}`"] * path.is_dir() + [f"````{file.suffix[1:]}\n{_read(file)}````"]
    return "\n\n".join(parts)


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")
