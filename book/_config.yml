title: Differentiable finite-state transducers
author: The DFST contributors
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [_build, _ext, _static]

execute:
  execute_notebooks: "off"  # the pages show the committed outputs, which nbval checks

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]

launch_buttons:
  binderhub_url: ""

sphinx:
  extra_extensions: [sphinxcontrib.katex]
  local_extensions:
    notebooks: _ext
  config:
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
