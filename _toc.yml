format: jb-book
root: chapters/index
parts:
  - caption: Learn
    numbered: 1
    chapters:
      - file: chapters/restaurant
      - file: chapters/why-this-prior
      - file: chapters/urn
      - file: chapters/sticks
      - file: chapters/dirichlet-process
      - file: chapters/clustering
      - file: chapters/density
      - file: chapters/inference
      - file: chapters/rich-get-richer
      - file: chapters/powered
      - file: chapters/coherent
      - file: chapters/how-many
      - file: chapters/growth-laws
      - file: chapters/limits
      - file: chapters/tune-once
  - caption: Check the paper
    chapters:
      - file: chapters/synthetic
      - file: chapters/real
      - file: chapters/what-r-does
      - file: chapters/r-or-alpha
      - file: chapters/learning-r
      - file: chapters/inscriptions
      - file: chapters/newsgroups
      - file: chapters/time
      - file: chapters/verdicts
  - caption: Use the library
    chapters:
      - file: chapters/your-data
      - file: chapters/own-model
      - file: chapters/api
      - file: chapters/performance
  - caption: Reference
    chapters:
      - file: chapters/model
      - file: chapters/notation
      - file: chapters/contributing
      - file: chapters/bibliography
