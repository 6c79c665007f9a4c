site_name: octcompat
strict: true
theme:
  name: readthedocs
validation:
  omitted_files: warn
  anchors: warn
hooks:
  - scripts/reference_tables.py
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options:
              warn_unknown_params: false
            inherited_members: true
            filters: ["!^_"]
            show_bases: false
            show_root_heading: true
            show_source: false
nav:
  - index.md
  - From Octave:
      - port.md
      - porting.md
      - lessons.md
      - differences.md
      - parity.md
  - From MATLAB: matlab.md
  - Topics:
      - models.md
      - fcnn.md
      - statistics.md
      - core.md
      - random.md
      - files.md
      - tables.md
      - datasets.md
      - figures.md
      - adam.md
      - dropout.md
      - estimators.md
      - performance.md
  - Reference:
      - reference/models.md
      - reference/fcnn.md
      - reference/statistics.md
      - reference/core.md
      - reference/random.md
      - reference/files.md
      - reference/figures.md
      - reference/trainers.md
      - reference/port.md
      - reference/parity.md
  - architecture.md
