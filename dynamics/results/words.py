"""A model in words, for titles and captions."""

from fractions import Fraction

from dynamics.model import Model
from dynamics.model.model import HALF
from dynamics.model.signals import Binary, Finite, Gaussian, Linear, Signal

RULE_NAMES = {
    "bayes": "Bayesian agents",
    "majority": "majority rule",
    "majority-self": "majority rule with own vote",
    "degroot": "DeGroot averaging",
    "pooled": "pooling of signals",
}
_TIE_RULES = {
    "own": "ties to own first action",
    "previous": "ties to previous action",
    "zero": "ties to 0",
    "one": "ties to 1",
    "random": "ties at random",
}
_LONGEST_SPEC = 30


def model_phrases(model: Model, state: int | None = None) -> list[str]:
    """Describe the rule, the signal, and whatever else bears on the figures.

    >>> from dynamics.model import as_model
    >>> model_phrases(as_model("gaussian:2", prior=0.3), state=1)
    ['Bayesian agents', 'Gaussian signals with σ = 2', 'prior 0.3', 'given S = 1']
    """
    shared = len(model.signals) == 1
    phrases = [
        RULE_NAMES[model.rule],
        signal_phrase(model.signal) if shared else "signals that differ between agents",
    ]
    if model.can_tie:
        phrases.append(_TIE_RULES[model.ties.name])
    if model.prior != HALF:
        phrases.append(f"prior {_number(model.prior)}")
    if model.tremble:
        phrases.append(f"tremble {_number(model.tremble)}")
    return phrases if state is None else [*phrases, f"given S = {state}"]


def signal_phrase(signal: Signal) -> str:
    """Name the signal that all agents have."""
    if isinstance(signal, Binary):
        return f"binary signals of accuracy {_number(signal.accuracy)}"
    if isinstance(signal, Gaussian):
        return f"Gaussian signals with σ = {signal.sigma:g}"
    if isinstance(signal, Linear):
        return f"linear signals of strength {signal.strength:g}"
    if signal.levels == 1:
        return "no signals"
    laws = str(signal).partition(":")[2].replace(":", " against ")
    kind = f"{len(signal.mu0)}-valued" if isinstance(signal, Finite) else "continuous"
    return f"{kind} signals ({laws})" if len(laws) <= _LONGEST_SPEC else f"{kind} signals"


def sentence(phrases: list[str]) -> str:
    """Join phrases, and start with a capital."""
    text = ", ".join(phrases)
    return text[:1].upper() + text[1:]


def _number(value: Fraction) -> str:
    """A short decimal where that is the whole truth, and otherwise the fraction."""
    return f"{float(value):g}" if 10**5 % value.denominator == 0 else str(value)
