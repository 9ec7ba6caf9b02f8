# The papers' mean scores. Their Disease has other nodes and features than disease_lp, except in link prediction.
pvnn: # PV paper
  PVNN: {airport: 97.96, pubmed: 74.33, cora: 51.42}
  Klein: {airport: 92.10, pubmed: 69.36, cora: 52.26}
  Möbius: {airport: 82.16, pubmed: 69.28, cora: 49.68}
  Poincaré: {airport: 88.40, pubmed: 73.68, cora: 52.06}
  Lorentz: {airport: 75.20, pubmed: 68.82, cora: 53.34}
  tangent FC: {airport: 86.99, pubmed: 74.40, cora: 53.58}
  no lift: {airport: 97.71, pubmed: 74.22, cora: 51.92}
  inner tanh only: {airport: 99.40, pubmed: 74.02, cora: 51.34}
  inner and tangent tanh: {airport: 99.15, pubmed: 73.96, cora: 51.30}
  direct tanh: {airport: 98.87, pubmed: 74.56, cora: 38.10}
  tangent BN: {airport: 98.71, pubmed: 73.52, cora: 45.36}
  GyroBN tangent: {airport: 98.56, pubmed: 61.50, cora: 33.10}
  GyroBN Euclidean: {airport: 98.75, pubmed: 69.82, cora: 32.62}
  GyroBN Fréchet: {airport: 99.03, pubmed: 74.34, cora: 46.64} # its main setting, 10 gradient steps
hgcn: # Busemann paper
  plain: {airport: 85.34, pubmed: 76.29, cora: 76.56}
  Shimizu: {airport: 84.78, pubmed: 76.02, cora: 77.47}
  pseudo-Busemann: {airport: 85.04, pubmed: 75.89, cora: 77.90}
  BMLR-P: {airport: 86.02, pubmed: 77.36, cora: 78.48}
  Lorentz: {airport: 82.61, pubmed: 75.44, cora: 69.91}
  BMLR-L: {airport: 85.27, pubmed: 77.30, cora: 77.65}
links: # Busemann paper
  Möbius: {disease_lp: 76.35, airport: 93.31, pubmed: 94.93, cora: 90.80}
  Poincaré FC: {disease_lp: 79.45, airport: 94.31, pubmed: 94.24, cora: 88.21}
  BFC-P: {disease_lp: 80.45, airport: 94.88, pubmed: 94.85, cora: 91.94}
  LTFC: {disease_lp: 71.32, airport: 92.68, pubmed: 94.85, cora: 89.37}
  Lorentz FC: {disease_lp: 72.78, airport: 92.99, pubmed: 94.20, cora: 92.06}
  BFC-L: {disease_lp: 78.36, airport: 95.37, pubmed: 94.90, cora: 92.28}
recipe: # Ganea and PV from the PV paper, and the others from the Busemann paper
  plain: {cifar10: 95.14, cifar100: 77.72, tiny-imagenet: 65.19, imagenet: 71.87}
  Ganea: {cifar10: 95.09, cifar100: 76.78}
  Shimizu: {cifar10: 95.04, cifar100: 77.19, tiny-imagenet: 64.93, imagenet: 71.77}
  pseudo-Busemann: {cifar10: 95.23, cifar100: 77.78, tiny-imagenet: 65.43, imagenet: 71.46}
  BMLR-P: {cifar10: 95.32, cifar100: 78.10, tiny-imagenet: 66.16, imagenet: 73.36}
  Lorentz: {cifar10: 94.98, cifar100: 78.03, tiny-imagenet: 65.63, imagenet: 72.46}
  BMLR-L: {cifar10: 95.25, cifar100: 78.07, tiny-imagenet: 65.99, imagenet: 73.24}
  PV: {cifar10: 95.27, cifar100: 78.19}
  PV without Exp0: {cifar10: 95.30, cifar100: 78.20}
