"""Every race, and the tables that they are shown in."""

from races import (
    analysis,
    families,
    fits,
    ill_conditioned,
    inputs,
    penalties,
    processes,
    scaling,
    simulation,
    sparse,
    throughput,
)

TOPICS = {
    "One fit": fits.RACES,
    "Shapes, layouts and frames": inputs.RACES,
    "Ill-conditioned data": ill_conditioned.RACES,
    "Penalties and blocks": penalties.RACES,
    "Logistic, Poisson and Huber fits": families.RACES,
    "Sparse fits": sparse.RACES,
    "Batches, groups and windows": throughput.RACES,
    "Simulation": simulation.RACES,
    "Formulas, inference and validation": analysis.RACES,
    "Imports and the command line": processes.RACES,
    "Threads and size": scaling.RACES,
}

RACES = [race for races in TOPICS.values() for race in races]

# The work that a user would choose a tool by. These are shown first, and not again under their topics.
LEADING = [
    *("fit-auto-50x8", "fit-given-1000000x20", "fit-loo-1000000x20", "frame-pandas-1000000x20"),
    *("fit-given-100000x200", "fit-auto-100000x200", "fit-auto-500x20000", "hard-spectra-auto"),
    *("fit-auto-3000x300-targets", "blocks-one-target"),
    *("family-binomial-500000x20", "family-tuned-500000x20", "sparse-large-given", "sparse-tall-auto"),
    *("batch-auto-p8", "groups", "rolling-given-p8", "panel-by-group"),
    *("simulation-normal-p8", "command-compare"),
]
