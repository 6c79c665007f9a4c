"""Adam (Kingma and Ba, 2015), with epsilon outside the square root."""

from octcompat._engine import compiled
from octcompat._engine.layout import Floats, aligned_zeros
from octcompat._engine.network import Network
from octcompat._engine.records import AdamSettings

__all__ = ["Adam", "AdamSettings"]


class Adam:
    """The two moving averages, laid out like the network's parameters."""

    def __init__(self, network: Network, settings: AdamSettings) -> None:
        self.network, self.settings = network, settings
        self.first = aligned_zeros(len(network.parameters))
        self.second = aligned_zeros(len(network.parameters))

    def step(self, gradient: Floats, count: int) -> None:
        """Update the network. `count` is the exponent of both bias corrections."""
        parameters = self.network.parameters
        compiled.updates.adam_step(
            parameters, gradient, self.first, self.second, self.settings, count
        )
