"""Latent Dirichlet allocation (Blei, Ng and Jordan, 2003) with a powered conditional."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, gen_batches
from sklearn.utils.validation import check_is_fitted

from ..support.checks import Seed, as_generator, check_count, check_limit, check_real
from ..support.compiling import Array
from ..support.lanes import LANES
from ..support.running import all_or_nothing, progress_bar
from ..support.sampling import fast_generator
from .counts import check_word_counts, with_count_tags
from .lda_shares import expected_counts
from .lda_sweep import Tables, sweep
from .lda_trace import log_likelihood, log_prior
from .topic_draw import UNDRAWN, Tokens, in_lanes, n_lane_rows
from .words import best_words

MOST_TOPICS = 10_000
MOST_TOKENS = 10**8  # which take up to 6 GB
MOST_CELLS = 2 * 10**8  # topics times documents plus words: up to 5 GB
# Within these bounds a powered count, scaled, fits a float32.
LARGEST_R = 5
PRIOR_RANGE = (1e-7, 1e7)
TRACE_STRIDE = 10  # sweeps. A row of the trace costs about a fifth of one
CELLS_PER_BATCH = 200_000  # tokens times topics, when held-out words are scored


class Settings(NamedTuple):
    """The checked arguments of a fit, which stay in force until the next one."""

    n_topics: int
    r: float
    doc_prior: float
    word_prior: float
    n_sweeps: int


class PoweredLDA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Topics by collapsed Gibbs sampling from p(topics, words) ** r.

    Limits: 100 million words in all; and 200 million for the number of topics, rounded up to a
    multiple of 32, times the number of documents and distinct words.

    Parameters
    ----------
    n_components : int
        The number of topics, up to 10,000.
    r : float, between -5 and 5
        The power of the whole conditional: 1 is LDA, and less tempers its posterior.
    doc_topic_prior, topic_word_prior : float, from 1e-7 to 1e7
    n_sweeps : int
        Sweeps after the start, which is one sequential pass at r = 1.
    random_state : None, int, Generator or RandomState
    progress : bool

    Attributes
    ----------
    components_ : array (topic, word)
        The last state's counts, plus `topic_word_prior`.
    last_shares_ : array (document, topic)
        The topic shares of the fitted documents in that state. It is one draw: `transform`
        gives the mean.
    trace_ : DataFrame
        At the start, every tenth sweep and the last: the ``log_likelihood`` of the words given
        their topics, and the ``log_joint`` of both. If that still drifts, raise `n_sweeps`.
    """

    def __init__(
        self,
        n_components: int = 10,
        r: float = 1.0,
        doc_topic_prior: float = 0.1,
        topic_word_prior: float = 0.01,
        n_sweeps: int = 500,
        random_state: Seed = None,
        progress: bool = True,
    ) -> None:
        self.n_components = n_components
        self.r = r
        self.doc_topic_prior = doc_topic_prior
        self.topic_word_prior = topic_word_prior
        self.n_sweeps = n_sweeps
        self.random_state = random_state
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn topics from counts (document, word), dense or sparse."""
        with all_or_nothing(self) as draft:
            draft._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """Fit, and return `transform` of the same documents."""
        with all_or_nothing(self) as draft:
            counts = draft._fit(X)
            return draft._infer(counts)

    def transform(self, X: Any) -> Array:
        """Return mean topic shares under the fitted topics. Equal documents get equal shares."""
        check_is_fitted(self, "components_")
        return self._infer(self._checked_counts(X, reset=False))

    def top_words(self, words: Any, n: int = 10) -> list[list]:
        """Return the most frequent words of each topic.

        Parameters
        ----------
        words : sequence
            The word of each column of X, as from a vectoriser's ``get_feature_names_out()``.
        n : int

        Returns
        -------
        list of lists
            For each topic, up to n of the words that it holds, the most frequent first.
        """
        check_is_fitted(self, "components_")
        return best_words(sparse.csr_array(self.components_ - self._settings.word_prior), words, n)

    def perplexity(self, X: Any) -> float:
        """Return the held-out perplexity by document completion.

        A random half of each document gives its topic shares, which predict the other half.
        """
        check_is_fitted(self, "components_")
        counts = self._checked_counts(X, reset=False)
        if counts.nnz == 0:
            raise ValueError("X has no words, so it has no perplexity.")
        tokens, docs = _tokens_by_document(counts)

        # Shuffle within each document, by keys that depend only on a token's place in it.
        places = np.arange(len(docs)) - tokens.starts[docs]
        keys = np.random.default_rng(self._seed).random(places.max() + 1)
        words = tokens.inner[np.argsort(docs + keys[places])]
        seen = places % 2 == 1
        ones = np.ones(seen.sum(), np.int32)
        shares = self._infer(sparse.csr_array((ones, (docs[seen], words[seen])), counts.shape))

        docs = docs[~seen]
        words = words[~seen]
        word_chances = _shares(self.components_).T.copy()
        log_p = 0.0
        for batch in gen_batches(len(docs), CELLS_PER_BATCH // len(self.components_)):
            chances = np.einsum("ik,ik->i", shares[docs[batch]], word_chances[words[batch]])
            log_p += np.log(chances).sum()
        return float(np.exp(-log_p / len(docs)))

    def score(self, X: Any, y: Any = None) -> float:
        """Return minus the log of `perplexity`, for model selection."""
        return -float(np.log(self.perplexity(X)))

    def __sklearn_tags__(self) -> Tags:
        return with_count_tags(super().__sklearn_tags__())

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _checked_settings(self) -> Settings:
        return Settings(
            n_topics=check_count("n_components", self.n_components, most=MOST_TOPICS),
            r=check_real("r", self.r, -LARGEST_R, LARGEST_R, "both"),
            doc_prior=check_real("doc_topic_prior", self.doc_topic_prior, *PRIOR_RANGE, "both"),
            word_prior=check_real("topic_word_prior", self.topic_word_prior, *PRIOR_RANGE, "both"),
            n_sweeps=check_count("n_sweeps", self.n_sweeps),
        )

    def _checked_counts(self, X: Any, reset: bool) -> sparse.csr_array:
        counts = check_word_counts(self, X, reset, MOST_TOKENS)
        n_cells = LANES * n_lane_rows(self._settings.n_topics) * sum(counts.shape)
        check_limit("n_components times documents and words", n_cells, MOST_CELLS)
        return counts

    def _fit(self, X: Any) -> sparse.csr_array:
        """Fit in place, and return the checked counts."""
        settings = self._checked_settings()
        self._settings = settings
        counts = self._checked_counts(X, reset=True)
        rng = fast_generator(as_generator(self.random_state).integers(2**63))

        # Sweeps go word by word, since the documents' table is the one that fits in cache.
        # Among words of one frequency, the processor can foresee where each word's tokens end.
        commonest_first = np.argsort(-counts.sum(axis=0), kind="stable").astype(np.uint32)
        ordered = counts[:, commonest_first]
        tokens = _first_pass(ordered, settings, rng)
        doc_counts = _tally(tokens.inner, tokens.topics, counts.shape[0], settings.n_topics)
        tables = _tables(ordered.T, doc_counts, settings, settings.r, words_outer=True)
        self.trace_ = _run_chain(tokens, tables, settings, rng, self.progress)

        words = commonest_first[_outer_of_tokens(tokens.starts)]
        word_counts = _tally(words, tokens.topics, counts.shape[1], settings.n_topics)
        self.components_ = word_counts.T + settings.word_prior
        self.last_shares_ = _shares(doc_counts + settings.doc_prior)
        self._seed = int(rng.integers(2**63))
        return counts

    def _infer(self, counts: sparse.csr_array) -> Array:
        settings = self._settings
        tokens, _ = _tokens_by_document(counts)
        tokens.inner[:], used_words = pd.factorize(tokens.inner)
        chances = self.components_[:, used_words].T / self.components_.sum(axis=1)
        word_factors = softmax(settings.r * np.log(chances), axis=1)  # rescaled, for float32
        longest = np.diff(tokens.starts).max()
        doc_power = (np.arange(longest + 1) + settings.doc_prior) ** settings.r
        doc_counts = expected_counts(tokens, word_factors, doc_power, self._seed)
        return _shares(doc_counts + settings.doc_prior)


def _run_chain(
    by_word: Tokens, tables: Tables, settings: Settings, rng: np.random.Generator, progress: bool
) -> pd.DataFrame:
    """Make the sweeps, and return their trace."""
    trace = {0: _trace_row(by_word, tables, settings)}
    uniforms = np.empty(len(by_word.topics))
    with progress_bar(settings.n_sweeps, "sweep", progress) as bar:
        for n_done in range(1, settings.n_sweeps + 1):
            is_traced = n_done % TRACE_STRIDE == 0 or n_done == settings.n_sweeps
            # At r = 0 a sweep ignores the state before it, so one that nobody sees can be left out.
            if is_traced or settings.r != 0:
                sweep(by_word, tables, rng.random(out=uniforms))
            if is_traced:
                trace[n_done] = _trace_row(by_word, tables, settings)
            bar.update()
    return pd.DataFrame.from_dict(trace, orient="index").rename_axis("sweep")


def _trace_row(by_word: Tokens, tables: Tables, settings: Settings) -> dict[str, float]:
    of_words = log_likelihood(by_word, tables.totals, settings.word_prior)
    of_topics = log_prior(tables.inner_counts, settings.doc_prior)
    return {"log_likelihood": of_words, "log_joint": of_words + of_topics}


def _first_pass(counts: sparse.csr_array, settings: Settings, rng: np.random.Generator) -> Tokens:
    """Draw each token's topic given those before it, at r = 1. Return the tokens by word."""
    by_document, _ = _tokens_by_document(counts)
    word_counts = np.zeros((counts.shape[1], settings.n_topics), np.int32)
    tables = _tables(counts, word_counts, settings, r=1.0, words_outer=False)
    sweep(by_document, tables, rng.random(len(by_document.topics)))

    # Turning a sparse matrix sorts its entries by counting, and keeps those that share a cell.
    starts, words, topics = by_document
    turned = sparse.csr_array((topics, words, starts), counts.shape).tocsc()
    return Tokens(turned.indptr.astype(np.int64), turned.indices.astype(np.uint32), turned.data)


def _tables(
    counts: Any, inner_counts: Array, settings: Settings, r: float, words_outer: bool
) -> Tables:
    """Tabulate the powers for a matrix (outer, inner), each up to the largest count it can meet."""
    if words_outer:
        n_words = counts.shape[0]
        outer_prior, inner_prior = settings.word_prior, settings.doc_prior
    else:
        n_words = counts.shape[1]
        outer_prior, inner_prior = settings.doc_prior, settings.word_prior
    outer_values = np.arange(counts.sum(axis=1).max() + 1) + outer_prior
    inner_values = np.arange(counts.sum(axis=0).max() + 1) + inner_prior
    total_values = np.arange(counts.sum() + 1) + n_words * settings.word_prior

    middle = np.sqrt(inner_values[0] * inner_values[-1])  # dividing by it suits them to float32
    inner_power = (inner_values / middle) ** r
    return Tables(
        outer_power=outer_values**r,
        inner_power=inner_power,
        total_power=total_values**-r,
        inner_counts=inner_counts,
        inner_factors=in_lanes(inner_power[inner_counts]),
        totals=inner_counts.sum(axis=0),
    )


def _tokens_by_document(counts: sparse.csr_array) -> tuple[Tokens, Array]:
    """Return the tokens, without topics, and the document of each."""
    starts = np.append(0, np.cumsum(counts.sum(axis=1)))
    words = np.repeat(counts.indices.astype(np.uint32), counts.data)
    topics = np.full(len(words), UNDRAWN, np.uint32)
    return Tokens(starts, words, topics), _outer_of_tokens(starts)


def _outer_of_tokens(starts: Array) -> Array:
    return np.repeat(np.arange(len(starts) - 1, dtype=np.uint32), np.diff(starts))


def _tally(rows: Array, topics: Array, n_rows: int, n_topics: int) -> Array:
    """Count the tokens of each document or word in each topic."""
    flat = np.bincount(rows * n_topics + topics, minlength=n_rows * n_topics)
    return flat.reshape(n_rows, n_topics).astype(np.int32)


def _shares(weights: Array) -> Array:
    return weights / weights.sum(axis=1, keepdims=True)
