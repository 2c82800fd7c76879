"""The learners and networks that we ship. Importing one registers it."""

from jaxgames.agents.learners import (
    alpha_zero,
    card_q,
    cfr,
    imitation,
    klent,
    minmax_rl,
    ntuple_td,
    ppo,
    rule_selection,
    tabular_q,
)
from jaxgames.agents.models import board_network, dense, gru, networks, oh_hell_network, resnet, suit_network
