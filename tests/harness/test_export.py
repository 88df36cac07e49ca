"""Tables and figures for a paper, under names that LaTeX, XML or a terminal would act on."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from matplotlib.path import Path
from matplotlib.text import Text
from typer.testing import CliRunner

import mireg
from mireg.cli import app
from mireg.harness.report import board_charts, charts, latex, sizing
from mireg.harness.report.looks import Look
from mireg.harness.results import load
from mireg.harness.view import Table

AWKWARD = r'_50% & $x^2$ {\input{a}} #1 ~<b>|"--` é α 信'
SUITE = f"""
format = 1
[names]
ksg1 = '{AWKWARD}'
gaussian = "[Normal]"

[[round]]
name = "../*A & B"
tasks = [{{ distribution = "gaussian", sweep = {{ r = [0.3, 0.9] }} }}]
against = "truth"
show = "estimate"
n = 100
repetitions = 2
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("export")
    (root / "suite.toml").write_text(SUITE, encoding="utf-8")
    mireg.tournament(root / "suite.toml", estimators=["ksg1", "ksg1:k=9"], out=root, workers=1)
    arguments = ["report", str(root), "--export", str(root / "paper"), "--name", "ksg1:k=9=k = 9"]
    assert "k = 9" in CliRunner().invoke(app, arguments, catch_exceptions=False).output
    return root / "paper"


def test_a_contestant_and_a_task_of_one_spelling_are_named_apart(tmp_path, write_suite):
    suite = write_suite('tasks = ["gaussian"]\nn = 50\nrepetitions = 1')
    results = mireg.tournament(suite, estimators=["gaussian"], out=tmp_path, workers=1)
    with pytest.raises(mireg.InputError, match="both a contestant and a task"):
        results.displayed({"gaussian": "Copula"})
    with pytest.raises(mireg.InputError, match="is empty"):
        results.displayed({"task gaussian": " "})
    shown = results.displayed({"estimator gaussian": "Copula"}).trials
    assert shown[["estimator", "task"]].to_numpy().tolist() == [["Copula", "gaussian"]]
    arguments = ["report", str(tmp_path), "--name", "estimator gaussian=Copula"]
    assert "Copula" in CliRunner().invoke(app, arguments).output


def test_figures_stand_alone_with_a_title_and_a_legend(folder):
    figures = {path.name for path in (folder / "figures").iterdir()}
    stems = ["leaderboard", "score-against-time", "heat-map", "a-b-normal-n-100"]
    assert figures == {f"{stem}.{kind}" for stem in stems for kind in ("pdf", "svg")}
    texts = set(ElementTree.parse(folder / "figures/a-b-normal-n-100.svg").getroot().itertext())
    assert texts >= {"../*A & B", "[Normal], N = 100", "exact value, nats", "exact", "k = 9"}
    assert AWKWARD in texts
    pdf = (folder / "figures/leaderboard.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and b"Type3" not in pdf


def test_a_name_is_only_ever_text_in_a_table(folder):
    table = (folder / "tables/leaderboard.tex").read_text(encoding="ascii")
    rows = [line for line in table.splitlines() if line.endswith(r"\\")]
    assert len(rows) == 3 and {len(re.findall(r"(?<!\\)&", row)) for row in rows} == {7}
    assert r"\_50\% \& \$x\textasciicircum{}2\$ \{\textbackslash{}input\{a\}\} \#1" in table
    assert r"\'{e} $\alpha$ {[}U+4FE1{]}" in table


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_the_tables_compile_whatever_the_characters(folder):
    every = [*map(chr, range(0x400)), *latex.SPECIAL]
    rows = [["".join(every[start : start + 8])] * 2 for start in range(0, len(every), 8)]
    (folder / "tables/contestants.tex").write_text(
        "".join(latex.tabulars(Table("\n}", ["", "["], rows))), encoding="ascii"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "tables.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]


def test_a_large_table_is_cut_into_pages_without_losing_a_cell():
    rows = [[f"row{r}", *(f"{r}.{c}" for c in range(24))] for r in range(50)]
    parts = latex.tabulars(Table("", ["", *map(str, range(24))], rows))
    assert len(parts) == 4
    assert sorted(re.findall(r"\d+\.\d+", "".join(parts))) == sorted(
        cell for row in rows for cell in row[1:]
    )


def test_two_contestants_cannot_share_a_display_name(folder):
    with pytest.raises(mireg.InputError, match="same display name"):
        load(folder.parent).export(folder, {"ksg1:k=9": AWKWARD})


def test_control_codes_reach_no_terminal_page_or_table(tmp_path, write_suite, enter, capsys):
    def fail(x, y):
        raise ValueError("\x1b[2J\x07\r=cleared\x00")

    enter("ringing\x07", fail)
    suite = write_suite('name = "\\u001b[31m"\ntasks = ["gaussian"]\nn = 20\nrepetitions = 1')
    mireg.tournament(suite, estimators=["ringing\x07"], out=tmp_path, workers=1)
    texts = [capsys.readouterr().err, CliRunner().invoke(app, ["report", str(tmp_path)]).output]
    texts += [
        (tmp_path / name).read_text(encoding="utf-8") for name in ("report.html", "trials.csv")
    ]
    for text in texts:
        assert r"\x1b[2J\x07\r=cleared\x00" in text
        assert not re.search("[\x00\x07\x1b]", text)


@pytest.fixture(scope="module")
def shipped():
    return load("beyond-normal")


def rows_of(path):
    lines = path.read_text(encoding="ascii").splitlines()
    return [line.removesuffix(r" \\").split(" & ") for line in lines if line.endswith(r"\\")]


def test_chosen_tasks_are_scored_alone_with_the_best_marked_and_spreads(shipped, tmp_path):
    chosen = {"estimators": ["ksg1", "ksg1:k=1*", "gaussian"], "tasks": "*=student-2-*"}
    shipped.export(tmp_path, {"ksg1": "KSG"}, formats=[], **chosen)
    header, *rows = rows_of(tmp_path / "tables/errors-by-task.tex")
    assert set(header) == {"task", "exact", "KSG", "KSG (k = 10)", "gaussian"}
    assert [row[0] for row in rows] == ["student{-}2{-}nu1", "student{-}2{-}nu2"]
    trials = shipped.trials.query("n == 10_000 and estimator == 'ksg1'")
    trials = trials[trials["task"].str.endswith("=student-2-nu1")]
    errors = (trials["value"] - trials["truth"]).abs()
    assert f"{errors.mean():.3f} $\\pm$ {errors.sem():.3f}" in rows[0][header.index("KSG")]
    for row in rows:
        figures = [float(re.search(r"[\d.]+", cell)[0]) for cell in row[2:]]
        assert ["textbf" in cell for cell in row[2:]] == [f == min(figures) for f in figures]
    board = tmp_path / "tables/leaderboard.tex"
    assert "On 2 of the suite's 40 tasks." in board.read_text(encoding="ascii")
    assert {row[5] for row in rows_of(board)[1:]} == {"2"}


def test_a_name_carries_into_the_sweeps_of_its_own_kind_only(folder):
    shown = load(folder.parent).displayed({"ksg1": "KSG", "task gaussian": "Normal"}).trials
    assert set(shown["estimator"]) == {"KSG", "KSG (k = 9)"}
    assert set(shown["task"]) == {"Normal (r = 0.3)", "Normal (r = 0.9)"}


def test_titles_and_sizes_are_set_from_the_command_line(folder, tmp_path):
    options = "-e ksg1:k=9 --format png --format svg --size 4 --size a-b*=3.3x2.5 --title *="
    arguments = ["report", str(folder.parent), "--export", str(tmp_path), *options.split()]
    result = CliRunner().invoke(app, [*arguments, "--title", "leaderboard=$5 & up"])
    assert result.exit_code == 0, result.exception
    figures = tmp_path / "figures"
    assert imread(figures / "a-b-normal-n-100.png").shape[:2] == (750, 990)
    assert imread(figures / "heat-map.png").shape[1] == 1200
    assert "$5 &amp; up" in (figures / "leaderboard.svg").read_text(encoding="utf-8")
    assert "A &amp; B" not in (figures / "a-b-normal-n-100.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimators": "ksg3"}, "Did you mean 'ksg1'"),
        ({"tasks": ["dense"]}, "Unknown task 'dense'"),
        ({"titles": {"leaderbord": ""}}, "Did you mean 'leaderboard'"),
        ({"sizes": (3, 2, 1)}, "A size is a width"),
        ({"sizes": float("nan")}, "must be a number"),
        ({"sizes": (1, 1)}, "Cannot draw leaderboard"),
        ({"formats": "gif"}, "Unknown format"),
    ],
)
def test_a_wrong_choice_is_named_and_writes_nothing(folder, tmp_path, options, message):
    with pytest.raises(mireg.InputError, match=message):
        load(folder.parent).export(tmp_path / "paper", **options)
    assert not (tmp_path / "paper").exists()


def test_an_export_that_runs_out_of_room_leaves_the_last_one_whole(folder):
    resource = pytest.importorskip("resource")

    def contents():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    results, before = load(folder.parent), contents()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, limits[1]))  # Tables fit, and figures do not.
    try:
        with pytest.raises(mireg.InputError, match="no file there has changed"):
            results.export(folder, {"ksg1": "Another name"}, formats="pdf")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents() == before


def test_the_figure_of_scores_shows_a_specialist_as_the_table_does(tmp_path, write_suite):
    suite = write_suite('tasks = ["gaussian", "labelled"]\nn = 300\nrepetitions = 12')
    board = mireg.tournament(suite, estimators=["ksg1", "ross"], out=tmp_path).leaderboard
    assert board["division"].tolist() == ["ranked", "specialist"]
    assert board["score"][1] > 2 * board["own_score"][1]
    with charts.chart_style():
        chart = board_charts.scores(board, {"ksg1": Look(0), "ross": Look(1)})
    points = [line.get_xdata()[0] for line in chart.axes.lines if len(line.get_xdata()) == 1]
    assert points == board["own_score"].tolist()


@pytest.mark.parametrize(("count", "size"), [(8, None), (14, None), (30, (3.3, 5))])
def test_no_line_or_name_crosses_a_name(count, size):
    rng = np.random.default_rng(count)
    score, seconds = np.exp(rng.normal(0, 0.3, (2, count)))
    names = [f"contestant {index}" for index in range(count)]
    board = pd.DataFrame({"estimator": names, "score": score, "seconds": seconds}).assign(
        score_low=score / 1.2, score_high=score * 1.2, coverage=1, division="ranked"
    )
    board["pareto"] = board.index.isin(np.argsort(score * seconds)[:3])
    with charts.chart_style():
        chart = board_charts.pareto(board, {name: Look(i) for i, name in enumerate(names)})
        sizing.as_files(chart, "", size, [])
        chart.figure.draw_without_rendering()
        boxes = [Text.get_window_extent(text).padded(-2) for text in chart.axes.texts]
    labelled = {text.get_text() for text in chart.axes.texts}
    assert labelled == (set() if size else set(names))
    assert labelled or set(names) <= {text.get_text() for text in chart.figure.legends[0].texts}
    lines = [
        Path(chart.axes.transData.transform(line.get_path().vertices)) for line in chart.axes.lines
    ]
    for box in boxes:
        assert box.count_overlaps(boxes) == 1
        assert not any(line.intersects_bbox(box, filled=False) for line in lines if len(line) > 1)
