"""Update rules, optimisers and schedules."""
