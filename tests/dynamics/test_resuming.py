"""Checkpoints of `solve` and `sequence`: a resumed call gives the first answer, bit for bit."""

import itertools
import json
import pickle
import shutil
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import dynamics
import topo
from dynamics import Budget, sequence, solve
from dynamics.engines.cone import attempts, plans
from dynamics.jobs.checkpoints import Checkpoint
from dynamics.query.query import Query
from dynamics.results.encoding import encode
from dynamics.solver import answering, steps
from dynamics.solver.resuming import journal
from topo import families

BITS = "binary:2/3"
RING = families.small_world(30, 4, 0.3, rng=1)
DENSE = families.small_world(30, 6, 0.3)
QUESTION = {"graph": families.path(4), "signal": BITS, "rounds": 3}


def everything(result):
    """All figures, labels, notes and counted work of a result, in plain data."""
    solutions = getattr(result, "solutions", [result])
    extra = [result.on_law] if getattr(result, "on_law", None) else []
    return [json.dumps(encode(solution.curves)) for solution in solutions + extra]


@contextmanager
def interrupted_after(outcomes):
    """Interrupt once so many more stages and jobs are recorded. Yield the list of those."""
    record, made = journal._Journal._record, []

    def counting(self, *arguments):
        record(self, *arguments)
        made.append(arguments[1])
        if len(made) == outcomes:
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(journal._Journal, "_record", counting)
        yield made


def in_pieces(call, path, pieces=6):
    """Run a call with several breaks, and check that nothing is done twice."""
    with interrupted_after(None) as whole:
        expected = everything(call(checkpoint=path.with_name("unbroken")))
    result, done = None, []
    while result is None:
        with interrupted_after(max(len(whole) // pieces, 1)) as made, suppress(KeyboardInterrupt):
            result = call(checkpoint=path)
        done.append(len(made))
    assert len(done) > 2 and sum(done) == len(whole)
    assert everything(result) == expected
    return result


def scattered(n, rng):
    return families.erdos_renyi(n, 2.5 / n, rng=rng)


CALLS = {
    "cones and sampling": lambda **more: solve(DENSE, BITS, rounds=5, budget=0.01, **more),
    "little memory": lambda **more: solve(
        RING, BITS, rounds=4, budget=Budget(3e7, 2e6), estimate=False, **more
    ),
    "given a state": lambda **more: solve(
        RING, "finite:5,3,2:2,3,6", rounds=3, state=1, budget=0.002, estimate=False, **more
    ),
    "a bounded limit": lambda **more: solve(RING, BITS, budget=0.02, estimate=False, **more),
    "exact or nothing": lambda **more: solve(
        families.grid(5, 7), BITS, rounds=4, exact=True, **more
    ),
    "resampling": lambda **more: solve(families.path(3), "gaussian:2", budget=0.01, **more),
    "a rule of thumb": lambda **more: solve(
        RING, BITS, rounds=6, rule="majority", tolerance=0.02, budget=0.01, **more
    ),
    "a law": lambda **more: solve(
        topo.laws.poisson_tree(1.5), BITS, rounds=3, tolerance=0.02, budget=0.01, **more
    ),
    "sizes that share cones": lambda **more: sequence(
        lambda n: families.grid(3, n), [9, 12, 14], BITS, rounds=4, budget=0.001, **more
    ),
    "samples": lambda **more: sequence(
        scattered, [20, 40], BITS, rounds=3, samples=3, budget=0.01, **more
    ),
    "simulated samples": lambda **more: sequence(
        scattered, [40], BITS, rounds=4, samples=4, rule="degroot", tolerance=0.05, **more
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_breaks_change_nothing_and_nothing_is_done_twice(tmp_path, monkeypatch, name):
    monkeypatch.setattr(attempts, "_LEAST_WORK", 100)  # so that small cones make many jobs
    resumed = in_pieces(CALLS[name], tmp_path / "progress.json")
    monkeypatch.setenv("TOPO_THREADS", "1")
    assert everything(resumed) == everything(CALLS[name]())


@pytest.mark.parametrize("bits", [np.random.PCG64, np.random.MT19937])
def test_a_generator_goes_back_to_where_the_first_run_found_it(tmp_path, bits):
    call, rng = CALLS["simulated samples"], np.random.Generator(bits())
    twin = pickle.loads(pickle.dumps(rng))
    with pytest.raises(KeyboardInterrupt), interrupted_after(9):
        call(rng=rng, checkpoint=tmp_path / "c")
    other = np.random.Generator(bits())
    assert everything(call(rng=other, checkpoint=tmp_path / "c")) == everything(call(rng=twin))
    assert other.random() == twin.random()


def test_a_finished_checkpoint_answers_at_once(tmp_path, monkeypatch):
    first = solve(RING, BITS, rounds=3, checkpoint=tmp_path / "c")
    monkeypatch.setattr(steps.Step, "run", None)
    renamed = RING.with_labels([f"agent {u}" for u in RING])
    again = solve(renamed, BITS, rounds=3, rng=0, checkpoint=tmp_path / "c")
    assert everything(again) == everything(first) and again.agents[0] == "agent 0"


def test_a_forecast_of_the_planner_is_made_once(tmp_path, monkeypatch):
    forecast, made = plans.plan, []
    monkeypatch.setattr(plans, "plan", lambda *a, **k: made.append(1) or forecast(*a, **k))
    monkeypatch.setattr(answering, "_asymmetry_notes", None)  # so that the call fails at its end
    for _ in range(2):
        with pytest.raises(TypeError):
            solve(DENSE, BITS, rounds=5, tolerance=0.1, budget=0.021, checkpoint=tmp_path / "c")
        assert made == [1]


def test_a_refusal_is_remembered(tmp_path):
    for _ in range(2):
        with pytest.raises(topo.TooLarge, match="light cone of agent"):
            solve(RING, BITS, rounds=6, exact=True, budget=1e-3, checkpoint=tmp_path / "c")


def test_a_result_lets_go_of_its_checkpoint(tmp_path):
    path, question = tmp_path / "c", QUESTION | {"signal": "finite:7,3:4,6"}
    solution = solve(**question, checkpoint=path)
    saved = path.read_bytes()
    assert solution.given(1).mean_error() == solve(**question, state=1).mean_error()
    assert pickle.loads(pickle.dumps(solution)).mean_error() == solution.mean_error()
    solution.save(tmp_path / "result")
    assert dynamics.load(tmp_path / "result").mean_error() == solution.mean_error()
    assert path.read_bytes() == saved


def stages_computed(monkeypatch):
    """Return the list of the names of the stages that are really computed from now on."""
    remembered, ran = Query.remembered, []

    def watched(query, compute, name=""):
        return remembered(query, lambda: ran.append(name.split(",")[0]) or compute(), name)

    monkeypatch.setattr(Query, "remembered", watched)
    return ran


@pytest.mark.parametrize("name", ["given a state", "a law", "sizes that share cones", "samples"])
def test_another_version_keeps_finished_answers(tmp_path, monkeypatch, name):
    first = CALLS[name](checkpoint=tmp_path / "c")
    monkeypatch.setattr(journal, "LOADED_SOURCE", "later")
    ran = stages_computed(monkeypatch)
    with pytest.warns(UserWarning, match="another version"):
        assert everything(CALLS[name](checkpoint=tmp_path / "c")) == everything(first)
    assert everything(CALLS[name](checkpoint=tmp_path / "c")) == everything(first)
    assert not ran


def test_another_version_takes_no_step_of_a_graph_that_the_code_chose():
    inner = {"whole graph, rounds 3 #1": ["of some piece"]}
    answer = {"closed form #1": ["kept"], "small components #1": inner, "#1": ["a forecast"]}
    kept = journal._named({"answer #1": answer, "#1": ["unnamed"]}, journal._NAMED_DEPTH)
    assert kept == {"answer #1": {"closed form #1": ["kept"], "small components #1": {}}}


def stored_call(**more):
    """The call of the stored checkpoint, which was stopped in the light cones of the last size."""
    options = {"rounds": 4, "method": "cone", "estimate": False}
    return sequence(lambda n: families.grid(3, n), [2, 4, 7], BITS, **options, **more)


def test_a_stored_half_done_checkpoint_resumes(tmp_path, monkeypatch):
    path = shutil.copy(Path(__file__).with_name("half-done-checkpoint.json"), tmp_path)
    expected, ran = stored_call(), stages_computed(monkeypatch)
    with pytest.warns(UserWarning, match="another version"):
        found = stored_call(checkpoint=path)
    assert [name for name in ran if name.startswith("answer")] == ["answer 2"]
    assert "light cones" in ran and "closed form" not in ran
    for ours, theirs in zip(found.solutions, expected.solutions, strict=True):
        assert ours.exact_share() == 1
        np.testing.assert_allclose(ours.errors().log, theirs.errors().log, rtol=1e-12)


def assert_refused(path, message, call, **arguments):
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        call(**arguments, checkpoint=path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"graph": families.star(3)}, "graph"),
        ({"graph": topo.laws.poisson_tree(1)}, "law"),
        ({"agents": [1, 2]}, "choice of agents"),
        ({"signal": "binary:3/4"}, "signal"),
        ({"signal": {0: None, 1: BITS, 2: BITS, 3: BITS}}, "signal"),
        ({"rounds": None}, "number of rounds"),
        ({"ties": "zero"}, "tie rule"),
        ({"prior": "1/3"}, "prior"),
        ({"tremble": "1/10"}, "tremble"),
        ({"rule": "majority"}, "rule"),
        ({"state": 0}, "state"),
        ({"exact": True}, "option exact"),
        ({"estimate": False}, "option estimate"),
        ({"method": "cone"}, "method"),
        ({"tolerance": 0.1}, "tolerance"),
        ({"budget": 2}, "budget"),
        ({"budget": Budget(memory=1e9)}, "budget"),
        ({"rng": 1}, "seed"),
        ({"rng": np.random.default_rng()}, "seed"),
    ],
)
def test_another_question_is_refused(tmp_path, change, named):
    solve(**QUESTION, checkpoint=tmp_path / "c")
    assert_refused(tmp_path / "c", f"different problem: its {named} is", solve, **QUESTION | change)


def scaled(factor):
    """A distribution that prints alike whatever the factor is."""

    class Scaled(stats.rv_continuous):
        def _logpdf(self, x):
            return stats.norm.logpdf(x, scale=factor)

        def _cdf(self, x):
            return stats.norm.cdf(x, scale=factor)

        def _sf(self, x):
            return stats.norm.sf(x, scale=factor)

        def _ppf(self, q):
            return stats.norm.ppf(q, scale=factor)

    return dynamics.Continuous(Scaled(name="own")(0), Scaled(name="own")(1))


def test_questions_that_read_alike_are_told_apart(tmp_path):
    def law(children):
        return topo.laws.from_sampler(lambda rng: families.star(children).rooted(0))

    mixed = [{0: None, 1: BITS, 2: x, 3: BITS} for x in (BITS, None)]
    for k, (name, pair) in enumerate(
        [
            ("signal", (scaled(1), scaled(2))),
            ("signal", mixed),
            ("graph", (law(2), law(3))),
            ("rng", map(np.random.default_rng, (1, 2))),
        ]
    ):
        first, second = (QUESTION | {"rounds": 1, name: value} for value in pair)
        solve(**first, checkpoint=tmp_path / str(k))
        assert_refused(tmp_path / str(k), "different problem", solve, **second)


def test_another_sequence_is_refused(tmp_path):
    plain = {"family": families.path, "sizes": [3, 4], "signal": BITS, "rounds": 2}
    drawn = plain | {"family": scattered, "sizes": [9], "samples": 2}
    for k, (first, change) in enumerate(
        [
            (plain, {"sizes": [3, 5]}),
            (plain, {"family": families.cycle}),
            (plain, {"root_only": True}),
            (plain, {"rng": 3}),
            (drawn, {"samples": 3}),
            (drawn, {"family": lambda n, rng: families.erdos_renyi(n, 0.9, rng=rng)}),
            (drawn, {"law": topo.laws.poisson_tree(2.5)}),
        ]
    ):
        sequence(**first, checkpoint=tmp_path / str(k))
        assert_refused(tmp_path / str(k), "different problem", sequence, **first | change)


def test_damaged_and_foreign_files_are_left_alone(tmp_path):
    path, search = tmp_path / "c", tmp_path / "search"
    solve(**QUESTION, checkpoint=path).save(tmp_path / "result")
    dynamics.pessimal(3, BITS, checkpoint=search)
    saved = path.read_bytes()
    assert_refused(path, "not a search checkpoint", dynamics.pessimal, n=3, signal=BITS)
    for text, message in [
        (b"my notes", "not a solve checkpoint"),
        (bytes(range(256)), "not a solve checkpoint"),
        (b'["topo-dynamics solve checkpoint"]', "not a solve checkpoint"),
        (search.read_bytes(), "not a solve checkpoint"),
        ((tmp_path / "result").read_bytes(), "not a solve checkpoint"),
        (saved[:-20], "damaged"),
        (saved.replace(b"whole graph", b"whole giraffe"), "damaged"),
        (saved.replace(b'"version": 1', b'"version": 2'), "version 2"),
    ]:
        path.write_bytes(text)
        assert_refused(path, message, solve, **QUESTION)


def test_bad_arguments(tmp_path):
    for options, message in [
        ({"checkpoint": tmp_path}, "it is a folder"),
        ({"checkpoint": tmp_path / "no" / "c"}, "there is no folder"),
        ({"checkpoint": ""}, "is empty"),
        ({"checkpoint": True}, "must be the name of a file"),
        ({"scheduler": 3}, "must be an address"),
        ({"checkpoint": tmp_path / "c", "cache": dynamics.ConeCache()}, "cache does not go with"),
    ]:
        with pytest.raises(ValueError, match=message):
            solve(**QUESTION, **options)
        with pytest.raises(ValueError, match=message):
            sequence(families.path, [3], BITS, **options)
    dynamics.plan(**QUESTION, checkpoint=tmp_path / "c", scheduler="nowhere")
    assert not list(tmp_path.iterdir())


def test_a_file_that_can_no_longer_be_written_ends_the_call(tmp_path, monkeypatch):
    writes = itertools.count()

    def write(self, form, state):
        if next(writes):
            raise OSError(28, "No space left on device")
        return 0.001

    monkeypatch.setattr(Checkpoint, "write", write)
    with pytest.raises(OSError, match="No space"):
        CALLS["cones and sampling"](checkpoint=tmp_path / "c")
