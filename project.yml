title: "spacy-connorm"
description: "Train, evaluate and package a concept normalizer. See docs/training.md."

vars:
  corpus: "hpo"
  data: "assets"
  fold: 0
  umls: "META"
  config: "cpu"
  gpu_id: -1
  version: "0.1.0"
  paper: "xu"
  size: "small"

directories: ["assets", "corpus", "training", "metrics", "packages"]

workflows:
  train: ["prepare", "train-encoder", "train-ranker", "finish"]
  all: ["prepare", "train-encoder", "train-ranker", "finish", "evaluate", "package"]

commands:
  - name: "prepare"
    help: "Verify and convert the corpus and its terminology"
    script:
      - >-
        python scripts/prepare_corpus.py ${vars.corpus} '${vars.data}' corpus/${vars.corpus}
        --fold ${vars.fold} --umls '${vars.umls}'
    no_skip: true

  - name: "train-encoder"
    help: "Teach the encoder the synonyms and the training mentions"
    script:
      - >-
        python -m spacy train configs/${vars.config}_encoder.cfg
        --output training/${vars.corpus}/encoder
        --paths.train corpus/${vars.corpus}/train.spacy
        --paths.dev corpus/${vars.corpus}/dev.spacy
        --paths.terminology corpus/${vars.corpus}/terminology
        --gpu-id ${vars.gpu_id}
    no_skip: true

  - name: "train-ranker"
    help: "Train the ranker and fit the decision"
    script:
      - >-
        python -m spacy train configs/${vars.config}.cfg --output training/${vars.corpus}
        --paths.previous training/${vars.corpus}/encoder/model-best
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

  - name: "shipped-reader"
    help: "Train the package's own reader anew, after prepare with the corpus notes"
    script:
      - >-
        python -m spacy train configs/reader.cfg --output training/reader
        --paths.train corpus/notes/train.spacy --paths.dev corpus/notes/dev.spacy
        --initialize.components.concept_assertion.from_scratch true
        --initialize.components.concept_assertion.held_out_share 0.08
        --training.optimizer.learn_rate.initial_rate 0.004
      - "python scripts/ship_reader.py training/reader/model-last"
      - "python scripts/fit_choice.py corpus/notes/train.spacy"
    no_skip: true

  - name: "shipped-ranker"
    help: "Count the table of usage and train the package's own ranker anew, on the corpus notes"
    script:
      - "python scripts/count_usage.py '${vars.data}'"
      - "python scripts/prepare_corpus.py notes '${vars.data}' corpus/notes"
      - "python scripts/prepare_corpus.py notes_and_non_terms '${vars.data}' corpus/ranker"
      - >-
        python -m spacy train configs/ranker.cfg --output training/ranker
        --paths.train corpus/ranker/train.spacy --paths.dev corpus/notes/dev.spacy
      - "python scripts/ship_ranker.py training/ranker/model-last"
      - "python scripts/fit_choice.py corpus/notes/train.spacy"
    no_skip: true

  - name: "vectors"
    help: "Make skip-gram word vectors from the prepared corpus (needs the vectors extra)"
    script:
      - "python scripts/make_vectors.py corpus/${vars.corpus} corpus/${vars.corpus}-vectors"
    no_skip: true

  - name: "paper"
    help: "Run a published system, xu or luo. See docs/papers.md"
    script:
      - >-
        python benchmarks/papers.py ${vars.paper} ${vars.corpus} --data '${vars.data}'
        --umls '${vars.umls}' --size ${vars.size} --gpu-id ${vars.gpu_id}
    no_skip: true

# The prepare command verifies these against assets/SHA256SUMS. It fetches the folds of AskAPatient
# and TwADR-L itself.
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
  # Fetched with --extra: BC5CDR (public domain).
  - {extra: true, dest: "${vars.data}/bc5cdr/CDR_TrainingSet.PubTator.txt.gz", url: "https://raw.githubusercontent.com/patverga/bran/32378da8ac339393d9faa2ff2d50ccb3b379e9a2/data/cdr/CDR_TrainingSet.PubTator.txt.gz"}
  - {extra: true, dest: "${vars.data}/bc5cdr/CDR_DevelopmentSet.PubTator.txt.gz", url: "https://raw.githubusercontent.com/patverga/bran/32378da8ac339393d9faa2ff2d50ccb3b379e9a2/data/cdr/CDR_DevelopmentSet.PubTator.txt.gz"}
  - {extra: true, dest: "${vars.data}/bc5cdr/CDR_TestSet.PubTator.txt.gz", url: "https://raw.githubusercontent.com/patverga/bran/32378da8ac339393d9faa2ff2d50ccb3b379e9a2/data/cdr/CDR_TestSet.PubTator.txt.gz"}
  # Fetched with --extra: BioCreative VIII track 3 (GPL-3.0).
  - {extra: true, dest: "${vars.data}/bc8-dysmorphology/Clinical-Genetics-Physical-Exam-Data-Train.tsv", url: "https://raw.githubusercontent.com/Ian-Campbell-Lab/Clinical-Genetics-Training-Data/ef223df1fd287c216d1e05bc8b0c2fa310ebf37e/Physical-Exam/Clinical-Genetics-Physical-Exam-Data-Train.tsv"}
  - {extra: true, dest: "${vars.data}/bc8-dysmorphology/Clinical-Genetics-Physical-Exam-Data-Dev.tsv", url: "https://raw.githubusercontent.com/Ian-Campbell-Lab/Clinical-Genetics-Training-Data/ef223df1fd287c216d1e05bc8b0c2fa310ebf37e/Physical-Exam/Clinical-Genetics-Physical-Exam-Data-Dev.tsv"}
