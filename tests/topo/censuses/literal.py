"""Classes of balls straight from Definition 3.7, by networkx's matcher."""

import networkx as nx


def literal_ball(graph, root, radius, colors=None):
    ball = nx.ego_graph(graph, root, radius)
    marks = {v: (v == root, colors and colors[v]) for v in ball}
    nx.set_node_attributes(ball, marks, "mark")
    return ball


def literal_classes(graph, radius, colors=None):
    """Return the classes as lists of labels, largest first."""
    digraph, classes = nx.DiGraph(graph.to_networkx()), []
    for root in graph:
        ball = literal_ball(digraph, root, radius, colors)
        for other, members in classes:
            if len(ball) == len(other) and nx.is_isomorphic(ball, other, node_match=dict.__eq__):
                members.append(root)
                break
        else:
            classes.append((ball, [root]))
    return sorted((members for _, members in classes), key=len, reverse=True)


def classes_of(census):
    return [census.members(k) for k in range(len(census.sizes))]
