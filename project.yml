title: "spacy-connorm"
description: "Train, evaluate and package a concept normalizer. See docs/training.md."

vars:
  corpus: "hpo"
  data: "assets"
  config: "cpu"
  gpu_id: -1
  version: "0.1.0"

directories: ["assets", "corpus", "training", "metrics", "packages"]

# The prepare command verifies these against assets/SHA256SUMS.
assets:
  - dest: "${vars.data}/ncbi-disease/NCBItrainset_corpus.txt"
    url: "https://raw.githubusercontent.com/spyysalo/ncbi-disease/5a266c6fc76fb2b5184cfa397ff0a5ecdb133aec/original-data/train/NCBItrainset_corpus.txt"
    description: "NCBI Disease corpus, training set (public domain)"
  - dest: "${vars.data}/ncbi-disease/NCBIdevelopset_corpus.txt"
    url: "https://raw.githubusercontent.com/spyysalo/ncbi-disease/5a266c6fc76fb2b5184cfa397ff0a5ecdb133aec/original-data/devel/NCBIdevelopset_corpus.txt"
    description: "NCBI Disease corpus, development set (public domain)"
  - dest: "${vars.data}/ncbi-disease/NCBItestset_corpus.txt"
    url: "https://raw.githubusercontent.com/spyysalo/ncbi-disease/5a266c6fc76fb2b5184cfa397ff0a5ecdb133aec/original-data/test/NCBItestset_corpus.txt"
    description: "NCBI Disease corpus, test set (public domain)"
  - dest: "${vars.data}/medic-2012/medic_06Jul2012.txt"
    url: "https://raw.githubusercontent.com/dmis-lab/BioSyn/c984e904e8c17bf9fa24e75c8bd80025efc43d6d/preprocess/resources/medic_06Jul2012.txt"
    description: "MEDIC of July 2012 (under CTD's terms: ctdbase.org/about/legal.jsp)"
  - dest: "${vars.data}/ctd-medic-2017/CTD_diseases.tsv.gz"
    url: "https://raw.githubusercontent.com/isglobal-brge/CTDquerier/fcc1cfbf561961a40d7c1b7e8a6f6f61c15cd619/CTD_diseases.tsv.gz"
    description: "MEDIC of June 2017, with semantic types (under CTD's terms)"

workflows:
  train: ["prepare", "train-ranker", "finish"]
  all: ["prepare", "train-ranker", "finish", "evaluate", "package"]

commands:
  - name: "prepare"
    help: "Verify and convert the corpus and its terminology"
    script:
      - "python scripts/prepare_corpus.py ${vars.corpus} '${vars.data}' corpus/${vars.corpus}"
    no_skip: true

  - name: "train-ranker"
    help: "Train the ranker and fit the decision"
    script:
      - >-
        python -m spacy train configs/${vars.config}.cfg --output training/${vars.corpus}
        --paths.train corpus/${vars.corpus}/train.spacy
        --paths.dev corpus/${vars.corpus}/dev.spacy
        --paths.terminology corpus/${vars.corpus}/terminology
        --gpu-id ${vars.gpu_id}
    no_skip: true

  - name: "finish"
    help: "Save model-final: model-best with the dev mentions as further names"
    script:
      - >-
        python -m spacy_connorm add-mentions training/${vars.corpus}/model-best
        corpus/${vars.corpus}/dev.spacy training/${vars.corpus}/model-final
    no_skip: true

  - name: "evaluate"
    help: "Score model-final on the test set"
    script:
      - >-
        python -m spacy_connorm evaluate training/${vars.corpus}/model-final
        corpus/${vars.corpus}/test.spacy --output metrics/${vars.corpus}.json
    no_skip: true

  - name: "package"
    help: "Build model-final's wheel, and the plugin's wheel beside it"
    script:
      - >-
        python scripts/package_pipeline.py training/${vars.corpus}/model-final packages
        connorm_${vars.corpus} ${vars.version}
    no_skip: true
