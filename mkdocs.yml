# The API reference, built from the docstrings: `mkdocs serve` or `mkdocs build`.
site_name: pvgenome API reference
docs_dir: docs/api
strict: true
use_directory_urls: false # so that the built pages also work without a server
theme:
  name: material
  font: false
nav:
  - pvgenome: index.md
  - pvgenome.nn: nn.md
  - pvgenome.geometry: geometry.md
  - pvgenome.analysis: analysis.md
  - pvgenome.plots: plots.md
markdown_extensions:
  - pymdownx.superfences
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: google
            docstring_options: {returns_multiple_items: false, returns_named_value: false}
            extensions: [docs/example_sections.py]
            members_order: source
            filters: ["!^_"]
            merge_init_into_class: true
            separate_signature: true
            show_root_toc_entry: false
            show_source: false
