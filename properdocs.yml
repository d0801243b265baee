site_name: Namkosh
theme:
  name: readthedocs
  highlightjs: false
use_directory_urls: false
hooks: [docs/tools/hooks.py]
exclude_docs: tools/
validation:
  omitted_files: warn
  anchors: warn
markdown_extensions: [pymdownx.superfences]  # Highlights the examples in docstrings.
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: google
            docstring_section_style: list
            filters:
              - "!^_"
              # Members of Model and KnowledgeBase that only the package itself uses.
              - "!^(tag_batch|predict_examples|signature)$"
              - "!^(arrays|ids_by_row|learned_suffixes|max_candidates|run_query)$"
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_if_no_docstring: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
# Listing a page here only sets its position. docs/tools/hooks.py appends every other page: one in a subdirectory to
# the section of that name, and the rest to "More".
nav:
  - index.md
  - Tag:
      - tagging.md
      - counting.md
      - tables.md
      - name-lists.md
      - amounts.md
      - dates.md
      - names.md
      - canonical.md
      - nested.md
      - linking.md
      - romanization.md
      - serving.md
      - spacy.md
      - analysis.md
  - Train and score:
      - walkthrough.md
      - training.md
      - languages.md
      - neural.md
      - kinds.md
      - scoring.md
      - corpora.md
  - Benchmarks: []
  - Reference:
      - cli.md
      - api.md
      - formats.md
      - text.md
      - limits.md
      - papers.md
      - architecture.md
      - changelog.md
