"""Plots do not mislead: all that is drawn is named, and nothing is hidden or cut off."""

import io
from itertools import combinations

import numpy as np
import pytest
from matplotlib import pyplot

from dynamics import Budget, Probabilities, pessimal, play, solve
from dynamics.model import as_model
from dynamics.results.plots import Curve, plot_errors
from topo import families

BITS = "binary:2/3"


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def bounded_grid():
    return solve(families.grid(6, 6), BITS, rounds=5, budget=Budget(1), estimate=False)


def plotted(*parts):
    errors = Probabilities.concatenate(parts)
    curve = Curve("mean", range(1, len(errors) + 1), [errors.at(k) for k in range(len(errors))])
    return plot_errors([curve], None, "round", as_model(BITS), compared=False)


def test_every_line_and_band_is_in_the_legend():
    ax = bounded_grid().plot()
    assert sorted(legend(ax)) == sorted(x.get_label() for x in [*ax.lines, *ax.collections])
    assert "mean: proved interval" in legend(ax)


def test_each_kind_is_named_for_what_it_is():
    exact = Probabilities.exact(np.log([0.3]))
    bar = Probabilities.estimated([0.2], [0.19], [0.21])
    interval = Probabilities.bounded(np.log([0.1]), np.log([0.2]))
    assert legend(plotted(exact, bar, interval)) == [
        "mean",
        "mean: 95% bar",
        "mean: proved interval",
    ]
    ax = plotted(exact, Probabilities.bounded([-np.inf], np.log([0.2])))
    assert legend(ax) == ["mean", "mean: upper bound"]
    values, bounds = ax.lines
    assert np.isnan(values.get_ydata()[1]) and np.isnan(bounds.get_ydata()[0])
    assert values.get_linestyle() != bounds.get_linestyle()
    assert legend(plotted(interval)) == ["mean: proved interval"]


@pytest.mark.parametrize("order", [1, -1])
def test_shared_axes_keep_both_panels_in_view(order):
    solutions = [solve(families.path(3), BITS), solve(families.complete(3), "binary:99/100")]
    panels = pyplot.subplots(1, 2, sharex=True, sharey=True)[1]
    for solution, ax in zip(solutions[::order], panels, strict=True):
        solution.plot(ax)
    low, high = panels[0].get_ylim()
    assert low < solutions[1].error().value and high > 1 / 3


def test_the_callers_limits_and_title_stay():
    ax = pyplot.subplots()[1]
    ax.set(yscale="log", ylim=(0.01, 0.5), title="Mine")
    solve(families.path(3), BITS).plot(ax)
    assert (ax.get_ylim(), ax.get_title()) == ((0.01, 0.5), "Mine")


def test_the_title_says_in_words_what_holds_of_every_curve():
    path = families.path(3)
    ax = solve(path, BITS, rounds=2, ties="zero").given(1).plot()
    assert " ".join(ax.get_title().split()) == (
        "Bayesian agents, binary signals of accuracy 2/3, ties to 0, given S = 1"
    )
    ax = solve(path, BITS, rounds=2).plot(label="weak")
    solve(path, "binary:9/10", rounds=2).plot(ax, label="_strong $")
    assert "2/3" not in ax.get_title() and len(legend(ax)) == 2


def test_agents_whose_curves_coincide_share_a_line():
    assert legend(solve(families.path(3), BITS, rounds=3).plot()) == ["agents 0, 2", "agent 1"]
    assert legend(solve(families.cycle(8), BITS, rounds=3).plot()) == ["every agent"]


@pytest.mark.parametrize("least", [0.3, 0.299, 0.25, 0.02, 1e-4, 1e-9, 1e-200])
def test_ticks_can_be_read_over_any_range(least):
    ax = plotted(Probabilities.exact(np.log([0.3, least])))
    ax.figure.savefig(io.BytesIO())
    low, high = ax.get_ylim()
    ticks = [x for x in ax.get_yticklabels() if low <= x.get_position()[1] <= high]
    assert len({x.get_text() for x in ticks}) == len(ticks) >= 3
    boxes = [x.get_window_extent() for x in ticks]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert low <= least and 0.3 <= high <= 1


@pytest.mark.filterwarnings("error")
def test_errors_below_the_smallest_float_are_drawn_and_say_so():
    ax = plotted(Probabilities.exact([-2000, -3000]))
    assert legend(ax) == ["mean (drawn at 1e-280 where below it)"]
    assert ax.get_ylim()[0] <= ax.lines[0].get_ydata()[0] < ax.get_ylim()[1] < 1e-270


def test_nothing_is_cut_off_and_a_long_legend_covers_no_data():
    ax = bounded_grid().plot()
    assert drawn_within_the_figure(ax)
    assert not ax.get_legend().get_window_extent().overlaps(ax.bbox)


def drawn_within_the_figure(ax):
    ax.figure.savefig(io.BytesIO())
    return all(ax.figure.bbox.padded(1).contains(*xy) for xy in ax.get_tightbbox().corners())


def test_long_names_are_shortened_or_wrapped():
    homes = [f"Household number {k} of the long northern street" for k in range(5)]
    graph = families.path(5).with_labels(homes)
    ax = solve(graph, BITS).plot()
    assert legend(ax)[0] == "agents …number 0…, …number 4…" and drawn_within_the_figure(ax)
    ax = solve(graph, BITS).plot(label=" and ".join(homes))
    assert legend(ax)[0].split() == " and ".join(homes).split() and drawn_within_the_figure(ax)
    ax = play(graph, BITS, rounds=2, rng=1).plot()
    assert [x.get_text() for x in ax.child_axes[0].texts][:2] == ["…0…", "…1…"]


def test_many_curves_differ_without_their_markers_and_share_one_key_for_their_bars():
    ax = None
    for k in range(14):
        bar = Probabilities.estimated([0.3 / (k + 1)], [0.01], [0.4]).at(0)
        model = as_model(f"binary:{60 + k}/100")
        ax = plot_errors([Curve(f"c{k}", [1, 2], [bar, bar])], ax, "round", model, compared=True)
    assert len({(line.get_color(), line.get_linestyle()) for line in ax.lines}) == 14
    assert legend(ax) == [*(f"c{k}" for k in range(14)), "95% bars"]
    assert ax.get_title() == "Probability of error by round, ties to own first action"
    assert drawn_within_the_figure(ax)


def test_the_title_of_a_search_fits():
    options = {"graphs": "strong", "locality": 2, "max_degree": 2, "objective": "all_learn"}
    assert drawn_within_the_figure(pessimal(3, BITS, rounds=3, **options).plot())
