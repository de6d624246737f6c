"""The move that learns the prior: each argument that was given as a law is drawn in turn."""

from ..priors.unknowns import Unknowns
from .chain import Chain, Move, Report


class RedrawPrior(Move):
    """Redraw the prior's unknown arguments, given the clusters' sizes."""

    name = "prior"

    def __init__(self, unknowns: Unknowns) -> None:
        self.unknowns = unknowns
        self.places: dict[str, float] = {}

    def tune(self, chain: Chain) -> None:
        """At first, suit the arguments to the start: at their medians they might shatter it."""
        if self.places:
            return
        prior = self.unknowns.middle()
        for name in reversed(self.unknowns.laws):  # r before alpha, as it matters more
            self.places[name] = self.unknowns.likeliest_place(prior, name, chain.sizes)
            prior = self.unknowns.moved(prior, name, self.places[name])
        chain.set_prior(prior)

    def step(self, chain: Chain) -> Report:
        prior = chain.model.prior
        for name, place in self.places.items():
            self.places[name] = self.unknowns.next_place(prior, name, place, chain.sizes, chain.rng)
            prior = self.unknowns.moved(prior, name, self.places[name])
        chain.set_prior(prior)
        return Report(proposed=len(self.places), accepted=len(self.places))
