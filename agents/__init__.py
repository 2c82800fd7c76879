"""Players and learners."""

from jaxgames.agents.collector import Rollout, collect, lambda_returns
from jaxgames.agents.conformance import check_learner
from jaxgames.agents.experiments.running import RunResult, run
from jaxgames.agents.learner import Learner
from jaxgames.agents.learners.alpha_zero import AlphaZero
from jaxgames.agents.learners.card_q import CardQ
from jaxgames.agents.learners.klent import KLENT
from jaxgames.agents.learners.minmax_rl import MinMaxRL
from jaxgames.agents.learners.ntuple_td import NTupleTD
from jaxgames.agents.learners.ppo import PPO
from jaxgames.agents.learners.rule_selection import RuleSelection
from jaxgames.agents.learners.tabular_q import TabularQ
from jaxgames.agents.masking import epsilon_greedy, masked_max
from jaxgames.agents.models.modules import register_network
from jaxgames.agents.models.networks import MLP, NGNet
from jaxgames.agents.models.resnet import ResNet
from jaxgames.agents.models.suit_network import SuitNetwork
from jaxgames.agents.players.loading import available_players, load
from jaxgames.agents.players.registry import register_player
from jaxgames.agents.registry import register_learner
from jaxgames.agents.search.alpha_beta import AlphaBetaPolicy
from jaxgames.agents.search.mcts import mctx_recurrent, mctx_root
from jaxgames.agents.search.minmax import MinMaxPolicy
from jaxgames.agents.search.pimc import DealSearchPolicy
from jaxgames.agents.storage.rules_file import write_rules
from jaxgames.agents.storage.saving import save
from jaxgames.agents.training import train
from jaxgames.agents.update_rules import q_learning_target, sarsa_target

__all__ = [
    "KLENT",
    "MLP",
    "PPO",
    "AlphaBetaPolicy",
    "AlphaZero",
    "CardQ",
    "DealSearchPolicy",
    "Learner",
    "MinMaxPolicy",
    "MinMaxRL",
    "NGNet",
    "NTupleTD",
    "ResNet",
    "Rollout",
    "RuleSelection",
    "RunResult",
    "SuitNetwork",
    "TabularQ",
    "available_players",
    "check_learner",
    "collect",
    "epsilon_greedy",
    "lambda_returns",
    "load",
    "masked_max",
    "mctx_recurrent",
    "mctx_root",
    "q_learning_target",
    "register_learner",
    "register_network",
    "register_player",
    "run",
    "sarsa_target",
    "save",
    "train",
    "write_rules",
]
