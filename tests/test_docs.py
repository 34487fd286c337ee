"""Runs the examples of the manual. The blocks of a page run in order, in one folder that holds the example tables."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rulegen
from rulegen.cli.app import COMMANDS
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^(<!-- not run -->\n)?```(\w+)(?: title="(.*?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    namespace = {}
    for not_run, language, title, body in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "rules" and "format 1" in body:
            rulegen.parse(body)
        if title:
            Path(title).write_text(body, encoding="utf-8")
        elif language == "python" and not not_run:
            exec(compile(body, page.name, "exec"), namespace)
        elif language == "sh" and not not_run:
            done = subprocess.run(["bash", "-ec", body], capture_output=True, text=True, stdin=subprocess.DEVNULL)
            assert done.returncode == 0, f"{body}\n{done.stdout}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", BLOCK.sub("", page.read_text(encoding="utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_rules_in_the_readme_have_the_counts_of_the_example(penguins):
    shown = re.search(r"```rules\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    declarations = str(rulegen.learn(penguins, "species")).partition("rule r1")[0]
    assert shown in str(rulegen.parse(declarations + shown).recount(penguins))


@pytest.mark.parametrize("name", [name for names in COMMANDS.values() for name in names])
def test_each_command_has_help_and_a_place_in_the_manual(cli, name):
    assert f"rulegen {name}" in cli(name, "--help").out
    assert f"`rulegen {name} " in (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
