"""The page in a real browser and on paper, the tables in a real LaTeX, and a notebook's views."""

import io
import os
import re
import shutil
import subprocess

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import tsckit
from tests.experiments.helpers import write_scores
from tests.experiments.test_report import HOSTILE, Page
from tsckit_experiments import compare, report, run
from tsckit_experiments.reporting import tables
from tsckit_experiments.reporting.ranked_table import rank_each

MODELS = [f"sklearn:RandomForestClassifier, n_estimators={n}" for n in range(101, 113)]
DATA = [f"D{number:02}DistalPhalanxOutlineAgeGroup" for number in range(48)]
SCORES = np.random.default_rng(0).permutation(9000)[: 12 * 48].reshape(12, 48) / 10**4 + 0.05


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on the PATH")


def chromium(page, *options):
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync" + " no-sandbox" * (os.geteuid() == 0)
    command = [program("chromium"), *(f"--{flag}" for flag in flags.split()), *options]
    command += [f"--user-data-dir={page.parent / 'profile'}", page.as_uri()]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout


def text_of(pdf):
    command = [program("pdftotext"), "-layout", pdf, "-"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def large_page(tmp_path_factory):
    """The text of the report of 12 classifiers on 48 data sets."""
    program("chromium")
    scores = {
        name: {data: [mean - 0.01, mean + 0.01] for data, mean in zip(DATA, row, strict=True)}
        for name, row in zip(MODELS, SCORES, strict=True)
    }
    return report(write_scores(tmp_path_factory.mktemp("large"), scores)).read_text()


PROBE = """<script>onload = () => {
  const table = document.querySelector(".screen table"), box = table.parentNode;
  const column = () => [...table.tBodies[0].rows].map((row) => row.cells[1].dataset.value);
  const button = table.querySelectorAll("button")[1];
  const up = (button.click(), column()), down = (button.click(), column());
  const drawn = [...document.images].map((image) => image.naturalWidth > 0);
  const links = [...document.querySelectorAll("[href]")].map((it) => it.getAttribute("href"));
  const dead = links.filter((it) => it[0] != "#" || !document.getElementById(it.slice(1)));
  box.scrollLeft = 500;
  const name = table.tBodies[0].rows[0].cells[0].getBoundingClientRect();
  const seen = box.scrollLeft == 500 && name.left >= box.getBoundingClientRect().left;
  document.body.textContent = `up ${up} down ${down} drawn ${drawn} links ${links.length} `
    + `dead ${dead.length} name ${seen} end`;
};</script>"""


def test_a_page_copied_alone_has_no_dead_link_and_its_tables_sort(large_page, tmp_path):
    (alone := tmp_path / "alone.html").write_text(large_page + PROBE)
    shown = chromium(alone, "--dump-dom")
    up, down = (
        [*map(float, re.search(rf"{it} (\S+)", shown)[1].split(","))] for it in ("up", "down")
    )
    assert up == down[::-1] == pytest.approx(sorted(SCORES[0]))
    assert "drawn true,true,true links 8 dead 0 name true end" in shown


def test_printing_on_a4_loses_no_column_or_heading(large_page, tmp_path):
    (alone := tmp_path / "alone.html").write_text(large_page + "<style>@page { size: A4 }</style>")
    chromium(alone, f"--print-to-pdf={tmp_path / 'page.pdf'}", "--no-pdf-header-footer")
    size = re.search(rb"/MediaBox \[0 0 (\d+)\S* (\d+)", (tmp_path / "page.pdf").read_bytes())
    assert [*map(int, size.groups())] == pytest.approx([595, 842], abs=1)
    printed, sheets = {}, 0
    for sheet in text_of(tmp_path / "page.pdf").split("\f"):
        above, numbers = "", []
        sheets += "±" in sheet
        for line in sheet.splitlines():
            if not (means := re.findall(r"(0\.\d{4}) +± 0\.0141", line)):
                above += f"{line}\n"
                continue
            # A row's columns are known only from the headings above it, on its own sheet.
            numbers, above = re.findall(r"(?<![\d.])1[01]\d\b", above)[-6:] or numbers, ""
            data = int(re.search(r"D(\d\d)", line)[1])
            printed |= {
                (int(n) - 101, data): float(it) for n, it in zip(numbers, means, strict=True)
            }
    assert sheets > 1
    assert printed == pytest.approx(dict(np.ndenumerate(SCORES)))


AWKWARD = [
    *HOSTILE,
    "[a] 100% of #1 & x_y^2 ~{z}",
    '*star|bar -- "q" `x`',
    "(Müller) ß α Łódź ą",  # noqa: RUF001
    "\\input{nothing}\n\\end{tabular}",
]


def test_latex_prints_awkward_names_as_they_are(tmp_path):
    scores = {
        name: {data: [0.1 * i, 0.1 * i + 0.02] for data in AWKWARD}
        for i, name in enumerate(AWKWARD)
    }
    latex = program("pdflatex")
    report(write_scores(tmp_path, scores))
    inputs = [f"\\input{{tables/{path.name}}}\\newpage" for path in tmp_path.glob("tables/*.tex")]
    assert len(inputs) == 3
    start = r"\documentclass{article}\usepackage{booktabs}\pdfpagewidth=90cm\begin{document}"
    (tmp_path / "paper.tex").write_text("\n".join([start, *inputs, r"\end{document}"]))
    command = [latex, "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False, timeout=120)
    assert done.returncode == 0, done.stdout[-1500:].decode(errors="replace")
    text = re.sub(r"\s", "", text_of(tmp_path / "paper.pdf"))
    for name in (HOSTILE[0], "[a]100%of#1&x", '*star|bar--"q"', "$\\bad{$", "\\input{nothing}"):
        assert name in text
    assert "[U+96EA]" in text
    assert "0.7100±0.0141" in text


def test_a_comparison_in_a_notebook(tmp_path):
    scores = {name: {data: [0.5, 0.7] for data in HOSTILE} for name in HOSTILE[::2]}
    [comparison] = compare(write_scores(tmp_path, scores))
    assert repr(comparison) == "<Comparison under resample: 2 classifier(s) x 4 data set(s)>"
    frame = comparison.to_frame()
    assert frame.groupby(["classifier", "data"]).accuracy.apply(list).to_dict() == {
        (name, data): values for name, row in scores.items() for data, values in row.items()
    }
    html = comparison._repr_html_()
    assert "<script>" not in html
    assert "<td>&lt;script&gt;alert(1)&lt;/script&gt;</td>" in html
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True}):
        figures = comparison.figures()
        assert (matplotlib.rcParams["font.size"], matplotlib.rcParams["pdf.fonttype"]) == (30, 3)
    assert all(isinstance(figure, Figure) for figure in figures.values())
    [ranks] = (it for name, it in figures.items() if name.startswith("critical-difference"))
    ranks.savefig(svg := io.StringIO(), format="svg")
    assert "$\\bad{$" in svg.getvalue()
    assert ranks._repr_png_().startswith(b"\x89PNG")


def test_what_is_left_out_leaves_a_trace_with_its_cause(tmp_path):
    absent = {"spec": "nonesuch", "name": "Rare", "optional": True}
    plan = {"classifiers": ["nb", absent], "data": ["rbf:60"], "name": "p", "evaluator": "cv:2"}
    run(plan, tmp_path, jobs=1)
    tsckit.evaluate("nb", "rbf:60", using="holdout", out=tmp_path)
    text = Page(report(tmp_path, confusion=0)).text
    assert "optional and not installed: Rare." in text
    assert "Cross-validation (cv:folds=2): 1 classifier on 1 data set" in text
    run(plan | {"classifiers": ["nb"]}, tmp_path, jobs=1)
    assert "Rare" not in Page(report(tmp_path, confusion=0)).text
    tsckit.evaluate("nb", "rbf:60", out=tmp_path)
    [why] = rank_each(compare(tmp_path), "log_loss")[-1].omissions()
    assert why.startswith("prequential gives no log_loss, only 'accuracy'")


def test_a_sweep_over_two_parameters_is_a_grid(tmp_path):
    sweep = {"leaf": ["mc", "nb"], "grace_period": [10, 20, 30]}
    run({"classifiers": [{"spec": "ht", "sweep": sweep}], "data": ["rbf:200"]}, tmp_path, jobs=1)
    [grid] = tables.grid_tables(*rank_each(compare(tmp_path)))
    assert grid.head == ["Setting", "grace_period=10", "grace_period=20", "grace_period=30"]
    direct = tsckit.evaluate("ht:leaf=nb,grace_period=20", "rbf:200").metrics["accuracy"]
    assert (grid.rows[1][0].text, grid.rows[1][2].text) == ("leaf=nb", f"{direct:.4f}")
    assert compare(tmp_path, only="ht")[0].classifiers == compare(tmp_path)[0].classifiers
