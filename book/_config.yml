title: Differentiable finite-state transducers
author: The DFST contributors
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [_build, _ext, _static]

execute:
  execute_notebooks: "off"  # the pages show the committed outputs, which nbval checks

parse:
  myst_enable_extensions: [dollarmath]

repository:
  url: ""  # such as https://github.com/OWNER/NAME; with it, each chapter gets Binder and Colab buttons
  branch: main

sphinx:
  recursive_update: true  # so that html_theme_options below keeps the repository's address
  extra_extensions: [sphinx.ext.autodoc, sphinx.ext.napoleon, sphinxcontrib.katex]
  local_extensions:
    launching: _ext
    notebooks: _ext
    reference: _ext
    searching: _ext
    try_it: _ext
  config:
    add_module_names: false
    autodoc_inherit_docstrings: false
    autodoc_member_order: bysource
    autodoc_typehints: description
    autodoc_typehints_description_target: documented_params
    default_role: py:obj  # `name` in a docstring is code, and a link if the reference has it
    napoleon_numpy_docstring: false  # a second pass would split attributes' comments at a colon
    python_use_unqualified_type_names: true
    toc_object_entries_show_parents: hide
    html_math_renderer: katex
    katex_css_path: katex/katex.min.css  # vendored, so that the book reads offline
    myst_heading_anchors: 3
    nb_merge_streams: true
    nb_render_markdown_format: myst
    nb_code_prompt_show: "Show the {type}"
    nb_code_prompt_hide: "Hide the {type}"
    html_theme_options:
      navbar_persistent: []
      use_download_button: true
      use_fullscreen_button: false
      home_page_in_toc: true
      logo:
        text: DFST
