import pytest

from jaxgames import InputError
from jaxgames.agents import load
from jaxgames.agents.runs.config import read_config
from jaxgames.agents.runs.config_files import shipped_configs
from jaxgames.agents.runs.layout import write_config

CLEAN = 'game = "connect_four"\nlearner = "tabular_q"\ngames = 2000\nlearning_rate = 0.5\n'


@pytest.fixture
def read(tmp_path):
    def read(text, *overrides):
        path = tmp_path / "config.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_config(path, overrides)

    return read


@pytest.mark.parametrize("name", shipped_configs())
def test_shipped_configs_make_a_learner_and_survive_saving(name, tmp_path):
    config = read_config(shipped_configs()[name])
    assert config.make_learner().game.name == config.game
    write_config(tmp_path, config)
    assert read_config(tmp_path / "config.toml") == config


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "  \n\n"),
        CLEAN.upper(),
        CLEAN.replace("learning_rate", "learning-rate"),
        CLEAN.replace("2000", "2e3"),
    ],
)
def test_files_as_people_save_them(read, text):
    assert read(text) == read(CLEAN)


def test_exploration_spans_the_games_of_a_saved_config_made_longer(read, tmp_path):
    write_config(tmp_path, read(CLEAN))
    assert read_config(tmp_path / "config.toml", ["games=9000"]).make_learner(load).exploration_games == 9000


def test_overrides(read):
    config = read(
        CLEAN, "learning_rate=.25", "discount = 1", "update_rule=sarsa", "game_options.x=True", "games=1_000"
    )
    assert (config.learning_rate, config.discount, config.update_rule) == (0.25, 1, "sarsa")
    assert (config.game_options, config.games) == ({"x": True}, 1000)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("My experiment\n" + CLEAN, "not valid TOML.*line 1"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN + "#" * 1_000_000, "larger than the limit"),
        (CLEAN + "x = " + "[" * 10_000 + "]" * 10_000, "nested more than 16 deep"),
        (CLEAN + "[" + "x." * 2000 + "x]", "nested more than 16 deep"),
        ("", "'learner' is missing; valid choices: .*tabular_q"),
        ('learner = "tabular_q"', "'game' is missing"),
        ('learner = "dqn"', "unknown learner 'dqn'; valid choices: .*tabular_q"),
        (CLEAN + "gamma = 1", "unknown config key 'gamma'; valid choices: .*discount"),
        (CLEAN + "Games = 5", "'games' is set twice"),
        (CLEAN + "discount = 1.5", "discount must be less than or equal to 1, not 1.5"),
        (CLEAN + "discount = nan", "discount must be a finite number"),
        (CLEAN + "discount = true", "discount must be a valid number"),
        (CLEAN + "batch_size = 0", "batch_size must be greater than or equal to 1"),
        (CLEAN + "batch_size = 2.5", "batch_size must be a valid integer"),
        (CLEAN + 'seat = "first"', "seat must be a valid integer or 'all', not 'first'"),
        (CLEAN + 'update_rule = "td"', "update_rule must be 'q_learning' or 'sarsa'"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_mistakes_are_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
