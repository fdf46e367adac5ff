name: eigenpair-bench
channels: [conda-forge]
dependencies:
  - python=3.12
  - libblas=*=*openblas
  - numpy
  - pandas
  - pyamg
  - pyarrow
  - safetensors
  - scikit-learn
  - scipy
  - slepc4py
  - umap-learn
