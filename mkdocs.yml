site_name: jaxgames
site_description: Reinforcement learning on classic games in JAX
use_directory_urls: false # The built site then also works from a folder, with no server.
hooks: [docs/hooks.py]
watch: [README.md]
exclude_docs: |
  *.py
  __pycache__/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
not_in_nav: /source/

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, navigation.footer]
  palette: { primary: teal }

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - tables
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [docs/run_time_docstrings.py]
            docstring_style: google
            docstring_section_style: list
            filters: public
            heading_level: 1
            inherited_members: true
            separate_signature: true
            line_length: 90
            show_bases: false
            show_if_no_docstring: true
            show_root_heading: true
            show_source: false
            show_symbol_type_toc: true

nav:
  - Home: index.md
  - Start here: [tutorial.md, api.md, play.md]
  - Games:
      - games/blackjack.md
      - games/connect_four.md
      - games/othello.md
      - games/euchre.md
      - games/sergeant_major.md
      - games/oh_hell.md
      - games/five_hundred.md
      - games/poker.md
      - own_game.md
      - own_card_game.md
  - Other libraries and files: [interop.md, records.md, pictures.md]
  - Agents: [agents.md, self_play.md, memory.md, own_learner.md, imitation.md, minmax.md, value_learning.md, alpha_zero.md, cards.md, search.md, solvers.md, blackjack_solver.md, nash_conv.md, exploitability.md, intervals.md]
  - Experiments: [training.md, comparing.md, sweeps.md, resuming.md]
  - Reproduced studies:
      - studies/connect_four/report.md
      - studies/blackjack_q/report.md
      - studies/blackjack_rules/report.md
      - studies/othello/report.md
      - studies/transfer/report.md
      - studies/transfer_matrix/report.md
  - Measurements: [speed.md, studies/records/report.md, studies/baselines/report.md, studies/exploitability/report.md, studies/counting/report.md]
  - Reference:
      - commands.md
      - config_keys.md
      - API reference: # docs/hooks.py generates a page for each module that reference.md lists.
          - Overview: reference.md
          - jaxgames: reference/jaxgames.md
          - Games and players: reference/types.md
          - jaxgames.agents: reference/jaxgames.agents.md
          - jaxgames.blackjack: reference/jaxgames.blackjack.md
          - jaxgames.cards: reference/jaxgames.cards.md
          - jaxgames.interop: reference/jaxgames.interop.md
          - jaxgames.conformance: reference/jaxgames.conformance.md
      - architecture.md
      - development.md
      - changelog.md
