# Every setting of the benchmark. Change one for a single run with `--config name=value`.
# docs/additions.md has an example of each addition.

# paper, dev, builtin, shift, dev_shift, applications, or one of `suites` below. For the target
# `labels`: corpus, migration, natural, several, chains, and each with dev_ before it.
# auto is paper when its data can be had, and builtin when it cannot.
suite: auto
# Write under results/<run> and figures/<run>. null uses the suite's name.
run: null
# standardised ranks methods against tuned baselines. published imitates the paper: columns in
# [0, 1], one split for all trials, and inferred settings. It writes to results/<run>-published.
protocol: standardised
# A list in place of the suite's datasets, or all.
datasets: all
# A list of methods, in the tables' order. paper stands for the six of the paper's Table 1, alone
# or in a list. all is your own, and the built-in ones that were made for the target. default is
# the same, but in Table 1 its built-in ones are only the paper's six, HFA, Anchor and impute.
methods: default
# A list of the methods to run, or all. The other built-in ones then come from the package's
# scores, which are of the reported suites under the default settings.
compute: all
# The method that the others are tested against, and that figures stress.
# null is REFORM's two, Anchor and your own.
focus: null

# null is 30 for Table 1 and Figure 3. For `labels`, it is 5 for a table, 10 for a pair, 2 in corpus.
trials: null
seed: 0
# Table 1: the share of columns that both tasks have, and the labels for each class.
overlap: 0.1
shots: 2
# all: methods see the test rows' features, as in the paper. held_out: they do not.
unlabelled: all
# Seconds that a Python method may take on one trial before it is killed.
time_limit: 120

figure3:
  # The curves are drawn for those of these datasets that are in the run.
  datasets: [mfeat_fou, reut8, spambase, digits, breast_cancer, waveform_generated]
  # Unless `methods` is a list, they show the paper's six, Anchor, the best rival, your own, and these.
  methods: []
  overlaps: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]
  shots: [2, 4, 6, 8, 10, 12, 14, 16, 18, 20]

# The target `reproduction`: the paper's Table 1 under the published protocol. It ignores
# `trials`, `overlap`, `shots` and `unlabelled`.
reproduction:
  # Splits of the columns and rows. Each has 10 draws of the labels.
  splits: 30

# The target `labels`, which draws labels at random.
labels:
  # null is [0, 20, 100, 1000] for a table, [0, 20, 100] for a pair, and [0, 20, 100, 400] in corpus.
  budgets: null
  # null is [0.2, 0.7], and [0.3, 0.6] in corpus.
  overlaps: null

# Where a method's grid of settings is tried, and what decides.
tuning:
  # null is the suite's own dev suite, or else dev for Table 1 and dev_migration for `labels`.
  suite: null
  trials: 5
  # null is accuracy for Table 1, and log loss for `labels`.
  metric: null

# Keyword arguments for each method. Their defaults are in the method's file. Five keys are
# special. `file` lists a file again under a new name, as a variant. `title`, `grid` and
# `preparation` replace the file's own. `suites` keeps the method out of every other suite.
settings:
  reform_a_ensemble: {file: reform_a, with_lssvm: true, suites: [applications]}
  reform_b_ensemble: {file: reform_b, with_lssvm: true, suites: [applications]}
  anchor_first: {file: anchor, only: 0, suites: [several, dev_several, chains, dev_chains]}
  anchor_last: {file: anchor, only: -1, suites: [several, dev_several, chains, dev_chains]}

# Your own datasets. They join every run, unless one of `suites` lists them.
#   churn: {file: data/churn.csv, target: left}
#   letters: {openml: 6}
#   sensors: {former: data/2025.csv, current: data/2026.csv, target: fault, rename: {t: heat}}
extra_datasets: {}
# Your own suites, such as  mine: [churn, spambase]
suites: {}

applications:
  # A Hugging Face repository or a folder with onnx/model.onnx, or a word2vec text file.
  embeddings: Xenova/all-MiniLM-L6-v2
  # Reviews as JSON lines, gzipped or not, such as reviews_Movies_and_TV_5.json.gz.
  # null uses the Musical Instruments stand-in.
  reviews: null
  # First and last year of three periods. The paper's: [[2000, 2002], [2003, 2005], [2006, 2008]]
  periods: [[2004, 2012], [2013, 2013], [2014, 2014]]
  # A word2vec-style text file with a line for each item's id. null embeds the reviews' text.
  item_embeddings: null
