"""Every race, in the order of the closing table."""

from races import fits, inputs, processes, scaling, simulation, throughput

RACES = [
    *simulation.RACES,
    *fits.RACES,
    *throughput.RACES,
    *inputs.RACES,
    *processes.RACES,
    *scaling.RACES,
]
