"""An idea to test against PPO: also teach its policy to take a win in one, and to avoid a loss in one."""

import jax
import jax.numpy as jnp

from jaxgames import agents


@agents.register_learner("ppo_tactics")
class Tactics(agents.PPO):
    tactics_weight: float = 0.5

    def loss(self, outputs, samples, state):
        loss, metrics = super().loss(outputs, samples, state)
        is_sound = jax.vmap(self.sound_moves)(samples.states) & outputs.masks
        on_sound_moves = jnp.where(is_sound, jnp.exp(outputs.log_probs), 0).sum(axis=1)
        tactics_loss = -jnp.log(on_sound_moves + 1e-6).mean(where=is_sound.any(axis=1))
        return loss + self.tactics_weight * tactics_loss, metrics | {"tactics_loss": tactics_loss}

    def sound_moves(self, state):
        """Those that win at once or, if there are none, those that no reply beats at once."""
        actions = jnp.arange(self.game.num_actions)

        def after(state):
            reached = jax.vmap(self.game.step, (None, 0))(state, actions)
            return reached, reached.rewards[:, state.current_player] > 0

        children, wins = after(state)
        return jnp.where(wins.any(), wins, ~jax.vmap(after)(children)[1].any(axis=1))
