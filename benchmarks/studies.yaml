# The list of runs for study.py. A study runs each of its arms on each of its data sets, with the seeds from 0 on.
# A run's settings are the study's, then the data set's, the variant's and the arm's.
# `config` is its preset, `fraction` the part of the training split that it gets, and `candidates` are tried at seed 0, to
# keep the one with the best validation MCC. With `ensemble`, the mean probabilities of the seeds' models are scored too.

geometries: &geometries
  Euclidean: &euclidean {conv: euclidean, norm: batch, fc: euclidean, head: euclidean}
  PV: &pv {}
  Lorentz: {conv: lorentz, norm: lorentz, fc: lorentz, head: lorentz}
  Poincaré: {lift: true, conv: poincare, activation: tangent, fc: poincare, head: shimizu}
  Busemann: {conv: busemann, fc: busemann, head: busemann}
small: &small {widths: [256], kernels: [21], fc_width: 64, epochs: 5}
rates: &rates [{learning_rate: 0.005}, {learning_rate: 0.015}, {learning_rate: 0.045}]
low rates: &low_rates [{learning_rate: 0.0015}, {learning_rate: 0.005}, {learning_rate: 0.015}]
networks: &networks
  cnn: {config: cnn}
  hcnn-s: {config: hcnn-s}
  paper: {config: paper}
  paper-code: {config: paper-code}
# The Busemann paper's heads, after the CNN. The ball's Exp0 goes twice as far as the hyperboloid's.
heads: &heads
  Shimizu: &ball {config: cnn, lift: head, head_clip: 1, curvature: fixed, K: -1, head_scale: 2, head: shimizu}
  pseudo-Busemann: {<<: *ball, head: pseudo_busemann}
  BMLR-P: {<<: *ball, head: busemann}
  Lorentz: {<<: *ball, head_scale: 1, head: lorentz}
  BMLR-L: {<<: *ball, head_scale: 1, head: busemann}

studies:
  gue:
    seeds: 5
    ensemble: true
    settings: {reshuffle: false}
    datasets:
      gue:prom_core_tata: &promoter {config: promoter}
      gue:prom_core_notata: &promoter_large {config: promoter-large}
      gue:prom_core_all: *promoter_large
      gue:prom_300_tata: *promoter
      gue:tf/0: &binding_large {config: binding-large}
      gue:tf/2: *binding_large
      gue:tf/4: *binding_large
      gue:mouse/0: &binding {config: binding}
      gue:mouse/3: *binding
    other_tasks:
      "prom*": *promoter_large
      "tf/*": *binding_large
      "mouse/*": *binding
      "*": {candidates: [*promoter, *binding, {config: default}]}
    arms: {PV: {}}
    published: &published # the best that we know of, which is no full survey
      prom_core_tata: {ILNN (second-hand): 83.90}
      prom_core_notata: {Nucleotide Transformer 2.5B: 71.58}
      prom_core_all: {DNABERT 3-mer: 70.92}
      prom_300_tata: {Lorentz MLR: 83.27}
      tf/0: {DNABERT-2: 71.99}
      tf/2: {DNABERT-2: 66.52}
      tf/4: {DNABERT-2: 77.43}
      mouse/0: {DNABERT-2 further pre-trained: 64.23}
      mouse/3: {DNABERT-2 further pre-trained: 73.49}
      # These are only the best in the Busemann paper's table.
      prom_300_notata: {pseudo-Busemann MLR: 93.05}
      prom_300_all: {pseudo-Busemann MLR: 90.79}
      covid: {Shimizu MLR: 74.09}

  reshuffle:
    seeds: 3
    datasets:
      gue:mouse/0: *binding
      gue:mouse/3: *binding
    arms: {PV: {}}
    published: *published

  geometry:
    panel: All training data, 64 dimensions
    seeds: 5
    datasets:
      bundled:SINEs: {<<: *small, epochs: 4, candidates: *rates}
      bundled:SINE-families: {<<: *small, candidates: *rates}
      gue:prom_core_tata: {config: promoter, widths: [32, 16], kernels: [7, 5], pools: [1, 2], spectrum: 5, dropout: 0.4,
        epochs: 6, monitor: valid_mcc, initial_scale: 1.0, weight_decay: 0.6, recombination: 0, candidates: *low_rates}
      gue:mouse/0: {config: binding, widths: [128], kernels: [17], spectrum: 0, epochs: 6, substitutions: 0.02,
        reshuffle: false, candidates: *low_rates}
    arms: *geometries

  tenth:
    panel: A tenth of the training data
    seeds: 5
    datasets:
      bundled:SINE-families: {<<: *small, fraction: 0.1, epochs: 12, batch_size: 64, candidates: *rates}
    arms:
      <<: *geometries
      PV from small weights: {initial_scale: 0.2}

  dimensions:
    panel: Few dimensions
    seeds: 5
    settings:
      config: planar
      widths: [128]
      kernels: [21]
      curvature: per_layer
      K: -0.5
      epochs: 6
      candidates: [{learning_rate: 0.02}, {learning_rate: 0.05}, {learning_rate: 0.12}]
    datasets:
      bundled:SINE-families: {}
    variants:
      2 dimensions: {fc_width: 2}
      4 dimensions: {fc_width: 4}
      8 dimensions: {fc_width: 8}
    arms:
      Euclidean: *euclidean
      PV: *pv
      flat PV: &flat {curvature: fixed, K: -0.000001}
      Busemann: {conv: busemann, fc: busemann, head: busemann}

  ablation:
    seeds: 3
    datasets:
      bundled:SINE-families: {<<: *small, learning_rate: 0.015}
    arms:
      default: {}
      Lorentz MLR: {head: lorentz}
      Shimizu MLR: {head: shimizu}
      Ganea MLR: {head: ganea}
      Busemann MLR: {head: busemann}
      pseudo-Busemann MLR: {head: pseudo_busemann}
      linear head: {head: euclidean}
      GyroBN, Fréchet mean: {statistics: frechet}
      GyroBN, tangent mean: {statistics: tangent}
      GyroBN, Euclidean mean: {statistics: euclidean}
      GyroBN from scale 1: {norm_scale: 1.0}
      tangent BN: {norm: tangent}
      no norm: {norm: none}
      tangent activation: {activation: tangent}
      inner activation: {activation: inner}
      Exp0 lift: {lift: true}
      K fixed at -0.5: {curvature: fixed}
      K fixed at -0.000001: *flat
      K for each layer: {curvature: per_layer}

  presets:
    seeds: 2
    datasets:
      gue:prom_core_tata: {}
    arms: *networks

  presets-sines:
    seeds: 3
    settings: {epochs: 5, learning_rate: 0.0001}
    datasets:
      bundled:SINEs: {}
    arms: *networks

  paper-sines:
    seeds: 1
    datasets:
      bundled:SINEs: {}
    arms:
      paper: {config: paper}

  ladder: # from `paper` to `paper-code`. From the fourth arm on, each keeps the changes before it
    seeds: 3
    settings: {epochs: 2, milestones: [0.85]}
    datasets:
      bundled:SINEs: {}
    arms:
      paper: {config: paper}
      paper without weight decay: {config: paper, weight_decay: 0}
      paper with ReLU for tanh: {config: paper, nonlinearity: relu, fc_activation: relu}
      one released block: &block {config: paper, widths: [32], kernels: [9], pools: [1], second_conv: true,
        bare_last_conv: false, nonlinearity: relu}
      + linear layer and Exp0: &linear {<<: *block, fc: euclidean, fc_activation: none, lift: head}
      + fifth channel, stem and gyro biases: &stem {<<: *linear, unknown_channel: true, stem: 32, gyro_bias: true}
      + weights of 0.01: {<<: *stem, weight_std: 0.01}
      + its K, decay and no dropout: {config: paper-code, widths: [32], kernels: [9], pools: [1]}
      "+ three blocks: paper-code": {config: paper-code}
      paper-code with K near 0: {config: paper-code, K: -0.000001}

  heads:
    seeds: 3
    settings: {learning_rate: 0.001, weight_decay: 0.001}
    datasets:
      gue:prom_core_tata: {epochs: 6}
      gue:prom_300_tata: {epochs: 6}
      gue:prom_core_notata: {epochs: 2}
      gue:prom_core_all: {epochs: 2}
    arms: *heads

  teb:
    seeds: 3
    datasets:
      teb:SINEs: {}
      teb:LINEs: {}
      teb:LTR-Copia: {}
      teb:CMC-EnSpm: {}
      teb:hAT-Ac: {}
      teb:processed: {}
      teb:unprocessed: {}
    arms:
      <<: [*heads, *networks]
      default: {}
      euclidean: {config: euclidean}
    published: # the first three as in the PV paper, and the heads as in the Busemann paper
      TEB SINEs: {CNN: 85.15, HCNN-S: 85.45, PV: 93.78,
        Shimizu: 95.30, pseudo-Busemann: 95.34, BMLR-P: 95.99, Lorentz: 96.70, BMLR-L: 96.29}
      TEB LINEs: {CNN: 70.63, HCNN-S: 76.12, PV: 81.83,
        Shimizu: 85.54, pseudo-Busemann: 85.92, BMLR-P: 86.05, Lorentz: 83.14, BMLR-L: 86.72}
      TEB LTR-Copia: {Shimizu: 75.34, pseudo-Busemann: 74.37, BMLR-P: 76.73, Lorentz: 73.01, BMLR-L: 75.86}
      TEB CMC-EnSpm: {Shimizu: 83.39, pseudo-Busemann: 83.62, BMLR-P: 84.03, Lorentz: 81.78, BMLR-L: 84.15}
      TEB hAT-Ac: {CNN: 87.45, HCNN-S: 89.61, PV: 92.08,
        Shimizu: 89.38, pseudo-Busemann: 89.86, BMLR-P: 89.62, Lorentz: 88.94, BMLR-L: 90.70}
      TEB processed: {CNN: 60.66, HCNN-S: 68.30, PV: 71.27,
        Shimizu: 72.45, pseudo-Busemann: 71.99, BMLR-P: 73.09, Lorentz: 73.71, BMLR-L: 73.32}
      TEB unprocessed: {CNN: 51.94, HCNN-S: 56.10, PV: 62.31,
        Shimizu: 75.37, pseudo-Busemann: 71.99, BMLR-P: 75.71, Lorentz: 74.54, BMLR-L: 76.15}
