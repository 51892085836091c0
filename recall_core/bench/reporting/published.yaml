# Knauer, Denninger and Triebel, RECALL, IROS 2022: the mean over sequences, in %.
# final: Table II (40 runs), or the curve's end for agem and icarl.
# curve: the supplement's Tables 1 to 4, which show the best run.
core50:
  lwf:
    final: 34.14
    curve: [97.85, 85.44, 77.22, 68.23, 58.97, 50.78, 44.46, 38.14, 34.14]
  ewc:
    final: 43.29
    curve: [97.64, 75.93, 69.85, 64.93, 57.66, 52.07, 48.63, 46.99, 43.29]
  si:
    final: 26.77
    curve: [97.71, 75.95, 62.2, 47.79, 42.33, 36.41, 32.76, 29.65, 26.77]
  ar1:
    final: 69.48
    curve: [97.34, 87.64, 84.62, 80.84, 78.23, 74.71, 72.24, 70.85, 69.48]
  recall:
    final: 64.57
    deviation: 0.79
    curve: [97.78, 91.11, 86.15, 78.94, 72.98, 68.19, 64.76, 66.22, 67.01]
  recall-var:
    final: 50.36
    deviation: 1.06
    curve: [97.56, 93.0, 86.22, 75.0, 66.67, 60.44, 51.81, 51.53, 53.01]
  recall-reg:
    final: 63.13
    deviation: 2.46
    curve: [97.78, 90.67, 82.52, 79.11, 74.49, 71.15, 68.44, 67.44, 67.33]
  recall-var-reg:
    final: 71.45
    deviation: 0.43
    curve: [96.89, 90.44, 86.44, 81.61, 79.47, 75.52, 73.68, 72.97, 72.02]
icifar100:
  lwf:
    final: 27.93
    curve: [95.0, 62.05, 49.0, 42.8, 40.04, 36.95, 33.87, 31.36, 29.87, 27.93]
  ewc:
    final: 9.67
    curve: [95.0, 47.05, 31.47, 23.58, 18.88, 15.53, 13.3, 11.59, 10.6, 9.67]
  si:
    final: 9.62
    curve: [95.0, 47.0, 31.7, 23.48, 18.8, 15.13, 13.24, 11.61, 10.55, 9.62]
  ar1:
    final: 42.39
    curve: [76.2, 66.35, 61.46, 56.45, 53.2, 49.9, 46.11, 44.4, 43.5, 42.39]
  recall:
    final: 61.15
    deviation: 0.29
    curve: [95.9, 85.75, 79.03, 75.77, 73.26, 69.93, 68.3, 66.12, 64.68, 62.04]
  recall-var:
    final: 61.09
    deviation: 0.31
    curve: [94.9, 85.15, 78.77, 75.25, 72.8, 69.5, 68.04, 65.89, 64.38, 61.76]
  recall-reg:
    final: 56.52
    deviation: 0.23
    curve: [95.2, 85.5, 78.87, 74.27, 69.72, 64.78, 63.3, 61.33, 59.56, 57.3]
  recall-var-reg:
    final: 56.46
    deviation: 0.24
    curve: [94.8, 85.9, 78.73, 74.25, 69.68, 64.55, 63.17, 61.26, 59.64, 57.39]
  agem:
    final: 25.83
    curve: [95.0, 71.85, 56.5, 54.9, 44.9, 44.4, 37.93, 36.94, 34.85, 25.83]
  icarl:
    final: 49.68
    curve: [91.0, 83.15, 77.07, 62.25, 44.5, 35.4, 30.9, 21.77, 24.61, 49.68]
hows:
  lwf:
    final: 25.13
    curve: [96.91, 51.91, 34.49, 27.91, 25.13]
  ewc:
    final: 17.99
    curve: [96.9, 57.72, 34.91, 24.9, 17.99]
  si:
    final: 16.25
    curve: [96.91, 48.83, 31.42, 23.12, 16.25]
  ar1:
    final: 8.59
    curve: [28.54, 22.33, 14.97, 11.09, 8.59]
  recall:
    final: 57.83
    deviation: 0.18
    curve: [95.71, 87.62, 78.58, 69.73, 58.21]
  recall-var:
    final: 55.68
    deviation: 1.27
    curve: [97.07, 86.15, 76.06, 68.1, 58.34]
  recall-reg:
    final: 57.05
    deviation: 0.53
    curve: [97.05, 84.01, 73.92, 66.85, 58.13]
  recall-var-reg:
    final: 56.82
    deviation: 0.95
    curve: [96.73, 84.57, 74.12, 66.94, 58.31]
  agem:
    final: 61.18
    curve: [96.91, 87.0, 82.6, 73.78, 61.18]
  icarl:
    final: 73.41
    curve: [95.71, 92.98, 89.09, 82.66, 73.41]
hows-long:
  lwf:
    final: 10.29
    curve: [97.82, 49.9, 33.41, 25.04, 20.11, 16.98, 14.3, 12.29, 10.85, 11.38, 11.82, 10.29]
  ewc:
    final: 7.01
    curve: [97.82, 49.61, 33.33, 24.84, 19.98, 16.62, 13.0, 12.48, 10.63, 9.62, 9.03, 7.01]
  si:
    final: 6.96
    curve: [97.82, 49.68, 33.33, 24.87, 19.98, 16.62, 13.1, 12.44, 10.63, 9.4, 9.1, 6.96]
  ar1:
    final: 8.41
    curve: [38.35, 20.12, 21.92, 16.93, 16.09, 13.39, 11.8, 12.7, 11.05, 10.02, 9.24, 8.4]
  recall:
    final: 36.85
    deviation: 0.23
    curve: [96.95, 69.42, 54.26, 58.51, 57.64, 58.14, 50.89, 50.97, 46.8, 43.11, 40.59, 37.36]
  recall-var:
    final: 36.48
    deviation: 0.22
    curve: [96.61, 67.41, 54.51, 58.1, 57.96, 58.14, 50.16, 50.74, 46.55, 42.9, 40.3, 37.1]
  recall-reg:
    final: 39.19
    deviation: 1.67
    curve: [98.3, 71.4, 73.36, 72.71, 66.79, 66.47, 56.97, 58.23, 53.33, 49.06, 46.78, 42.9]
  recall-var-reg:
    final: 40.65
    deviation: 1.37
    curve: [98.04, 81.59, 79.1, 78.77, 69.49, 68.47, 63.25, 62.3, 57.09, 51.7, 48.68, 44.62]
  agem:
    final: 59.46
    curve: [98.72, 91.5, 33.3, 84.29, 75.76, 82.22, 67.02, 63.8, 73.36, 65.08, 43.22, 59.46]
  icarl:
    final: 56.66
    curve: [97.48, 95.42, 95.12, 91.87, 81.8, 65.45, 50.42, 47.32, 45.65, 50.38, 64.25, 56.66]
# Hemati et al., the CLVision 2023 challenge's report: Tables 1, 2 and F.1, in %.
# On S1 to S3, hat-cir is one network; on S4 to S6, 50 fragments of two.
cir-s1:
  hat-cir: {final: 44.99, decisions: {test-set statistics: 44.99}}
  horde: {final: 42.47}
  dwgrnet:
    final: 52.32
    decisions: {only mean: 20.22, + entropy: 49.16, + class count: 50.11, + feature norm: 52.32}
cir-s2:
  hat-cir: {final: 40.8, decisions: {test-set statistics: 40.8}}
  horde: {final: 34.29}
  dwgrnet:
    final: 40.31
    decisions: {only mean: 12.08, + entropy: 38.14, + class count: 38.62, + feature norm: 40.31}
cir-s3:
  hat-cir: {final: 38.31, decisions: {test-set statistics: 38.31}}
  horde: {final: 44.81}
  dwgrnet:
    final: 41.67
    decisions: {only mean: 22.71, + entropy: 37.52, + class count: 39.64, + feature norm: 41.67}
cir-s4:
  hat-cir: {final: 63.64, decisions: {test-set statistics: 63.64}}
  horde: {final: 40.82}
  dwgrnet: {final: 42.07, decisions: {+ feature norm: 42.07}}
cir-s5:
  hat-cir: {final: 68.04, decisions: {test-set statistics: 68.04}}
  horde: {final: 45.79}
  dwgrnet: {final: 44.44, decisions: {+ feature norm: 44.44}}
cir-s6:
  hat-cir: {final: 56.57, decisions: {test-set statistics: 56.57}}
  horde: {final: 36.72}
  dwgrnet: {final: 36.23, decisions: {+ feature norm: 36.23}}
