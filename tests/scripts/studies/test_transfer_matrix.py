import pytest

from jaxgames.scripts.studies.transfer_matrix import runs
from tests.scripts.studies.test_studies import check_report


def test_the_answers_follow_from_the_gains(cli, monkeypatch, unrendered_plots):
    """Stands in for training: each game gains 0.2 from itself, and 0.15 from another, but Oh Hell 0.05."""

    def wins(trained_on, name, size, seed):
        if not trained_on:
            return 0.1
        return 0.1 + seed / 10_000 + (0.2 if name in trained_on else 0.05 if name == "oh_hell" else 0.15)

    monkeypatch.setattr(runs, "_trained", lambda names, turns, *_: names if turns else [])
    monkeypatch.setattr(runs, "_wins", wins)
    monkeypatch.setattr(runs, "fingerprint", lambda game, player: "")
    cli("reproduce transfer_matrix")
    rows = {line.split(" | ")[0][2:]: line for line in check_report("reports/transfer_matrix").splitlines()}
    assert rows["From those two to Oh Hell (exact bids)"].endswith("| -0.50 [-0.50, -0.50] | yes |")
    assert "| 0.75 [0.75, 0.75] |" in rows["Between Euchre and Sergeant-Major"]
    assert rows["Oh Hell"].endswith("95%: met |")


@pytest.mark.slow
def test_the_quick_study_trains_at_every_game(cli):
    cli("reproduce transfer_matrix --quick --out report")
    assert "quick size" in check_report("report")
