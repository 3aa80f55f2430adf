"""The commands that give the page's figures again. None of them writes a file."""

import shlex

from dynamics.model.model import HALF
from dynamics.query.budget import DEFAULT_MEMORY, GIB
from dynamics.reports.findings import TREE_ROOTS, Findings


def commands(report: Findings, ranked: int) -> dict[str, str]:
    """Return a command for each set of figures. `ranked` is the round that ranks the agents.

    Where the shell cannot name the signals, they are calls in Python.
    """
    rounds = report.by_round["bayes"].rounds

    def learn(part: str, *flags: str, **options: object) -> str:
        options["budget"] = f"{report.multiples[part]:g}"
        return _command(report, "learn", flags, options)

    whole: dict[str, object] = {"rounds": rounds, "budget": f"{report.multiple:g}"}
    findings = _command(report, "report", ("--json",), whole)
    quoted = {
        "limit": findings if report.tightened else learn("limit"),
        "pooled": learn("limit", rule="pooled"),
        "ranking": learn("bayes", rounds=ranked),
        "limits": findings if report.tightened else learn("limit", "--last", "--csv"),
        "groups": findings,
        "info": shlex.join(["topo", "info", *report.arguments]),
        "locality": shlex.join(["topo", "locality", *report.arguments]),
        "treelike": shlex.join(
            ["topo", "treelike", *report.arguments, "--sample", str(TREE_ROOTS)]
        ),
        "census": shlex.join(["topo", "census", *report.arguments, "--radius", str(report.radius)]),
    }
    if report.herds:
        quoted["herds"] = _command(
            report, "herds", (), {"budget": f"{report.multiples['limit']:g}"}
        )
    for rule in report.by_round:
        quoted[rule] = learn(rule, rounds=rounds, **({} if rule == "bayes" else {"rule": rule}))
    for state in report.by_state:
        quoted[f"bayes {state}"] = learn("bayes", rounds=rounds, state=state)
        quoted[f"limit {state}"] = learn("limit", state=state)
    return quoted


def _command(report: Findings, name: str, flags: tuple[str, ...], own: dict[str, object]) -> str:
    model, memory = report.limit.query.model, report.budget.memory
    options: dict[str, object] = {"ties": model.ties.name}
    if model.prior != HALF:
        options["prior"] = str(model.prior)
    if model.tremble:
        options["tremble"] = str(model.tremble)
    options |= own
    seed = None if name == "herds" else report.seed
    if report.signal_arguments:
        extra = {"seed": seed, "memory": None if memory == DEFAULT_MEMORY else memory / GIB}
        words = [
            w for k, x in (options | extra).items() if x is not None for w in (f"--{k}", str(x))
        ]
        return shlex.join(
            ["dynamics", name, *report.arguments, *report.signal_arguments, *words, *flags]
        )
    budget = options.pop("budget")
    if memory != DEFAULT_MEMORY:
        budget = f"dynamics.Budget({budget} * dynamics.Budget().work, {memory!r})"
    listed = ", ".join(
        f"{key}={x!r}" for key, x in (options | {"rng": seed}).items() if x is not None
    )
    call = f"(graph, signal, {listed}, budget={budget})"
    if name == "learn":
        return f"dynamics.solve{call}.{'to_frame' if flags else 'by_round'}()"
    return f"dynamics.{name}{call}{'.to_dict()' * (name == 'report')}"
