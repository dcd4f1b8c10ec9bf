datasets:
  small:
    path: videos.csv
events:
  C:
  - 10
  Cp:
  - 1000
  folds: 2
  interval: 1
  methods:
  - video_bow
mfcc_bow:
  samples: 999
  words: 8
sift_bow:
  samples: 2000
  words: 32
