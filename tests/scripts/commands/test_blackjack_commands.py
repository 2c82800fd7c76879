import csv
import json
from pathlib import Path

import pytest


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "bound", "optimal"),
    [("blackjack_q", 0.001, -0.046756), ("blackjack_casino_q", 0.002, -0.005117)],
)
def test_the_shipped_configs_end_within_their_bounds(cli, config, bound, optimal):
    cli(f"train {config} --out run --set evaluations=2")
    result = json.loads(cli("grade blackjack run --json").out)  # The run's own rules are the default.
    assert result["exact"]
    assert result["optimal_return"] == pytest.approx(optimal, abs=1e-6)
    assert result["mean_return"] > optimal - bound
    *_, last = csv.DictReader(Path("run/metrics.csv").read_text().splitlines())
    assert float(last["gap"]) == pytest.approx(result["gap"], rel=1e-5)
    assert Path("run/chart.png").stat().st_size > 10_000


@pytest.mark.broad
def test_a_rules_file_is_written_graded_and_can_teach(cli):
    cli("train blackjack_lin --out run --set games=2000 --set evaluations=1")
    assert cli("grade blackjack run --json").out == cli("grade blackjack run/Rules.txt --json").out
    cli("train blackjack_lin --set teacher=run/Rules.txt --set games=2000 --set evaluations=1")
    assert "plays the simple rules, not casino" in cli("grade blackjack run --rules casino", status=2).err
    assert "sutton_barto" in cli("grade blackjack run --rules sutton_barto").out


@pytest.mark.broad
def test_solve_prints_and_draws_basic_strategy(cli):
    text = " ".join(cli("solve blackjack --rules casino --out chart").out.split())
    for row in (
        "hard 12 H H S S S H H H H H",
        "soft 18 S Ds Ds Ds Ds S S H H H",
        "pair 9 P P P P P S P P S S",
        "-0.005117",
    ):
        assert row in text
    assert sorted(path.name for path in Path("chart").iterdir()) == ["chart.csv", "chart.png"]


@pytest.mark.broad
def test_a_finite_shoe_is_solved_exactly_and_can_be_played_as_a_check(cli):
    shoe = "--rules casino --option decks=1"
    result = json.loads(cli(f"solve blackjack {shoe} --games 20000 --json").out)
    assert not list(Path().iterdir())
    assert (result["exact"], result["played"]["games"]) == (True, 20_000)
    assert 0.001 < result["chart_return"] < result["mean_return"] == pytest.approx(0.00183, abs=1e-5)
    text = cli(f"grade blackjack optimal {shoe} --games 20000").out
    assert "+0.001831" in text
    assert f"{result['played']['mean_return']:+.4f}" in text


@pytest.mark.broad
def test_a_lasting_shoe_is_solved_trained_and_evaluated_per_round(cli):
    shoe = "--rules casino --option decks=1 --option penetration=0.75"
    assert "The index plays of hi_lo" in cli(f"solve blackjack {shoe}").out
    cli("train blackjack_counting --out run --set games=512 --set batch_size=64 --set evaluation_games=100")
    assert "return_per_round" in Path("run/metrics.csv").read_text()
    text = cli("evaluate blackjack run --games 100 --save shoes.jsonl").out
    assert all(x in text for x in ("per round", "per unit staked", "standard deviation"))
    assert "jaxgames evaluate" in cli("grade blackjack run", status=2).err


def test_grade_names_the_costliest_cell_first(cli):
    result = json.loads(cli("grade blackjack greedy --json").out)
    costs = [mistake["cost"] for mistake in result["mistakes"]]
    assert costs == sorted(costs, reverse=True)
    assert "hard 16 5 hit stand 0.002780" in " ".join(cli("grade blackjack greedy").out.split())
