"""Every race, in the order of the closing table."""

from races import analysis, fits, inputs, processes, scaling, simulation, throughput

RACES = [
    *simulation.RACES,
    *fits.RACES,
    *throughput.RACES,
    *inputs.RACES,
    *analysis.RACES,
    *processes.RACES,
    *scaling.RACES,
]
