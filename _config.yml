title: The Powered Dirichlet Process
author: The pdplib developers
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", "_build", "build", "notebooks", "**/.*"]
bibtex_bibfiles: [chapters/references.bib]

execute:
  timeout: 3600

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

sphinx:
  extra_extensions: [sphinx-mathjax-offline, sphinx.ext.autodoc, sphinx.ext.napoleon]
  local_extensions:
    author_year: chapters/_ext
    benchmark_tables: chapters/_ext
    no_thebe: chapters/_ext
    prior_methods: chapters/_ext
    run_once: chapters/_ext
    search_sections: chapters/_ext
  recursive_update: true
  config:
    nb_execution_mode: inline
    nb_eval_name_regex: ".+"
    nb_execution_show_tb: true
    nb_output_stderr: error
    autodoc_typehints: none
    strip_signature_backslash: true
    napoleon_custom_sections: [[Attributes, params_style]]
    bibtex_reference_style: author_year
    html_static_path: [chapters/_static]
    html_css_files: [book.css, tables.css]
    html_js_files: [drawers.js, enlarge.js, labels.js, printing.js, scrolling.js]
    html_context: {default_mode: auto}
    html_theme_options:
      navbar_persistent: []
