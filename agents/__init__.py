"""Players and learners."""

from jaxgames.agents.alpha_beta import AlphaBetaPolicy
from jaxgames.agents.alpha_zero import AlphaZero
from jaxgames.agents.card_q import CardQ
from jaxgames.agents.deal_search import DealSearchPolicy
from jaxgames.agents.learner import Learner
from jaxgames.agents.masking import epsilon_greedy, masked_max
from jaxgames.agents.mcts import mctx_recurrent, mctx_root
from jaxgames.agents.minmax_rl import MinMaxRL
from jaxgames.agents.networks import MLP, NGNet
from jaxgames.agents.ntuple_td import NTupleTD
from jaxgames.agents.players import available_players, load
from jaxgames.agents.rule_selection import RuleSelection
from jaxgames.agents.rules_file import write_rules
from jaxgames.agents.tabular import TabularQ
from jaxgames.agents.training import train
from jaxgames.agents.update_rules import q_learning_target, sarsa_target
from jaxgames.agents.value_policy import MinMaxPolicy

__all__ = [
    "MLP",
    "AlphaBetaPolicy",
    "AlphaZero",
    "CardQ",
    "DealSearchPolicy",
    "Learner",
    "MinMaxPolicy",
    "MinMaxRL",
    "NGNet",
    "NTupleTD",
    "RuleSelection",
    "TabularQ",
    "available_players",
    "epsilon_greedy",
    "load",
    "masked_max",
    "mctx_recurrent",
    "mctx_root",
    "q_learning_target",
    "sarsa_target",
    "train",
    "write_rules",
]
