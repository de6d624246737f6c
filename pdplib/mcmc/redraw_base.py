"""The move that learns the base measures: each family draws its own, given the partition."""

from .chain import Chain, Move, Report


class RedrawBase(Move):
    """Draw every base measure that is not fixed from its conditional law."""

    name = "base"

    def step(self, chain: Chain) -> Report:
        labels = chain.partition.labels
        occupied = chain.partition.occupied()
        bases = list(chain.bases)
        n_drawn = 0
        for number, family in enumerate(chain.model.families):
            if family.learns_base:
                clusters = chain.family_clusters[number]
                bases[number] = family.next_base(
                    bases[number], clusters, labels, occupied, chain.rng
                )
                n_drawn += 1
        chain.set_bases(bases)
        return Report(proposed=n_drawn, accepted=n_drawn)
