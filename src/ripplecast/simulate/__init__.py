"""A made-up corpus of any size, with planted structure that all five questions can learn."""

from ripplecast.simulate.simulation import Simulation, simulate

__all__ = ["Simulation", "simulate"]
