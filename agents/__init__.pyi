from .core.conformance import check_learner
from .core.learner import Learner
from .core.registry import register_learner
from .core.training import train
from .learners.alpha_zero import AlphaZero
from .learners.card_q import CardQ
from .learners.cfr import CFR
from .learners.imitation import Imitation
from .learners.klent import KLENT
from .learners.minmax_rl import MinMaxRL
from .learners.ntuple_td import NTupleTD
from .learners.on_policy import OnPolicyState, Samples
from .learners.ppo import PPO
from .learners.rule_selection import RuleSelection
from .learners.tabular_q import TabularQ
from .models.actor_critic import Outputs
from .models.board_network import BoardNetwork
from .models.gru import GRU
from .models.modules import register_network
from .models.networks import MLP, NGNet
from .models.resnet import ResNet
from .models.suit_network import SuitNetwork
from .players.blackjack import write_rules
from .players.loading import available_players, load
from .players.registry import register_player
from .reports.comparison import Comparison, compare
from .rollouts.collector import Rollout, collect, lambda_returns
from .rollouts.masking import epsilon_greedy, masked_log_softmax, masked_max, sample_actions
from .runs.running import RunResult, run
from .runs.saving import save
from .search.alpha_beta import AlphaBetaPolicy
from .search.mctx_adapters import mctx_recurrent, mctx_root
from .search.minmax import MinMaxPolicy
from .search.pimc import DealSearchPolicy
from .updates.rules import q_learning_target, sarsa_target

__all__ = [
    "CFR",
    "GRU",
    "KLENT",
    "MLP",
    "PPO",
    "AlphaBetaPolicy",
    "AlphaZero",
    "BoardNetwork",
    "CardQ",
    "Comparison",
    "DealSearchPolicy",
    "Imitation",
    "Learner",
    "MinMaxPolicy",
    "MinMaxRL",
    "NGNet",
    "NTupleTD",
    "OnPolicyState",
    "Outputs",
    "ResNet",
    "Rollout",
    "RuleSelection",
    "RunResult",
    "Samples",
    "SuitNetwork",
    "TabularQ",
    "available_players",
    "check_learner",
    "collect",
    "compare",
    "epsilon_greedy",
    "lambda_returns",
    "load",
    "masked_log_softmax",
    "masked_max",
    "mctx_recurrent",
    "mctx_root",
    "q_learning_target",
    "register_learner",
    "register_network",
    "register_player",
    "run",
    "sample_actions",
    "sarsa_target",
    "save",
    "train",
    "write_rules",
]
