# snakemake --cores 8 table1 --configfile perf/ablations/config.yaml --config suite=dev run=ablations trials=4
# snakemake --cores 8 labels --configfile perf/ablations/config.yaml --config suite=dev_corpus run=ablations_corpus trials=1
# snakemake --cores 8 table1 --configfile perf/ablations/config.yaml --config suite=dev run=converged \
#   methods='[reform_a,reform_a_converged,reform_b,reform_b_converged,lssvm,lssvm_ot,lssvm_sinkhorn]'
methods: [anchor, no_former_parts, no_guess, no_distilled, no_gaussians, no_graph, no_em, no_transport,
  one_gaussian, no_class_shares, no_trees, no_effects, no_linear, no_bends, no_fourier, no_intercept, untold]
settings:
  no_former_parts: {file: anchor, settings: {without: [former, former_linear]}}
  no_guess: {file: anchor, settings: {without: [guess]}}
  no_distilled: {file: anchor, settings: {without: [distilled]}}
  no_gaussians: {file: anchor, settings: {without: [gaussians]}}
  no_class_shares: {file: anchor, settings: {without: [class_shares]}}
  no_trees: {file: anchor, settings: {without: [trees]}}
  no_effects: {file: anchor, settings: {without: [effects]}}
  no_linear: {file: anchor, settings: {without: [new, shared, minor]}}
  no_bends: {file: anchor, settings: {without: [new_bend, shared_bend]}}
  no_fourier: {file: anchor, settings: {without: [fourier]}}
  no_intercept: {file: anchor, settings: {without: [intercept]}}
  untold: {file: perf/ablations/untold.py}
  one_gaussian: {file: anchor, settings: {groups: false}}
  no_graph: {file: anchor, neighbours: 0}
  no_em: {file: anchor, steps: 0}
  no_transport: {file: anchor, transport_weight: 0}
  # Name these in `methods` to run them.
  no_former: {file: perf/ablations/no_former.py}
  no_real_trees: {file: anchor, settings: {most_lost: 0}}
  no_caution: {file: anchor, cautious: false}
  reform_a_converged: {file: reform_a, rounds: 300}
  reform_b_converged: {file: reform_b, rounds: 20, steps: 40}
