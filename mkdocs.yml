site_name: fastcombine
theme: readthedocs
markdown_extensions: [tables, fenced_code]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options: { warn_unknown_params: false, warn_missing_types: false }
            inherited_members: true
            filters: ["!^_"]
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            heading_level: 3
nav:
  - index.md
  - input.md
  - outputs.md
  - scores.md
  - which-combiner.md
  - metrics.md
  - forecasts.md
  - weights.md
  - templates.md
  - diversity.md
  - kmeans.md
  - files.md
  - command.md
  - large-data.md
  - kernels.md
  - model-format.md
  - performance.md
  - architecture.md
  - reference.md
