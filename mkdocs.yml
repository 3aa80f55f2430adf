site_name: topo-dynamics
exclude_docs: "*.py"
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
markdown_extensions: [pymdownx.superfences, tables]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [docs/fences.py]
            separate_signature: true
            show_root_heading: true
            show_source: false
nav:
  - index.md
  - model.md
  - Tutorials: [tutorials/topology.md, tutorials/random.md, tutorials/search.md, tutorials/dataset.md, tutorials/experiment.md]
  - Topology:
      - topology/graphs.md
      - topology/balls.md
      - topology/census.md
      - topology/local-limits.md
      - topology/laws.md
      - topology/locality.md
  - Learning:
      - learning/solve.md
      - learning/results.md
      - learning/long-runs.md
      - learning/sequences.md
      - learning/random.md
      - learning/play.md
      - learning/rules.md
      - learning/score.md
      - learning/proof.md
      - paper.md
  - Pessimal graphs: [search/pessimal.md, search/atlas.md]
  - Data: [data/files.md, data/datasets.md, data/report.md]
  - Algorithms: [methods/whole-graph.md, methods/light-cone.md, methods/diagrams.md, methods/views.md, methods/sampled.md, methods/cavity.md, methods/bounds.md, methods/herds.md, methods/search.md]
  - Reference:
      - commands.md
      - reference/topo.md
      - reference/dynamics.md
      - limits.md
      - performance.md
      - architecture.md
      - glossary.md
