# The data sets that --dataset knows by name. Files are {train,valid,test}_<stem>.csv, and rows are in that order.
# `element` names label 1 of a two-class set, whose label 0 is `background`.
teb_folder: 1P1FSoHGXRj-ub9D1O0uyUXp5iXp7PAAA
teb:
  - {name: SINEs, stem: sines, element: SINE, rows: [21152, 1836, 1784]}
  - {name: LINEs, stem: lines, element: LINE, rows: [22502, 2030, 1782]}
  - {name: LTR-Copia, stem: ltr_copia, element: LTR-Copia, rows: [7666, 682, 568]}
  - {name: CMC-EnSpm, stem: dna_cmc, element: CMC-EnSpm, rows: [19912, 1872, 1808]}
  - {name: hAT-Ac, stem: dna_hat_ac, element: hAT-Ac, rows: [17322, 1822, 1428]}
  - {name: processed, stem: processed_pseudogenes, element: processed_pseudogene, rows: [17956, 1046, 1740]}
  - {name: unprocessed, stem: unprocessed_pseudogenes, element: unprocessed_pseudogene, rows: [12938, 766, 884]}
bundled:
  - {name: SINEs, stem: sines, element: SINE, rows: [18950, 1376, 1436]}
  - {name: SINE-families, stem: sine_families, element: null, rows: [12432, 2101, 2086]}
