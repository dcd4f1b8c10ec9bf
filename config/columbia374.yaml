# TRECVID 2005 and 2006 from Columbia374's released features, with its settings. No video is needed.
# Both years train on the train partition of 2005, and share that work. The paths are placeholders: see docs/benchmarks.md.
# Check `numbers` against NIST's guidelines and the names of your annotation folders.
datasets:
  columbia374_2005:
    format: columbia374
    path: ../data/columbia374
    models: train # or `released`, to score with its model.mat files
    test: 2005
    qrels: ../data/trecvid/feature.qrels.tv05
    numbers:
      Walking_Running: 38
      Explosion_Fire: 39
      Maps: 40
      Flag-US: 41
      Building: 42
      Waterscape_Waterfront: 43
      Mountain: 44
      Prisoner: 45
      Sports: 46
      Car: 47
  columbia374_2006:
    format: columbia374
    path: ../data/columbia374
    models: train # or `released`, to score with its model.mat files
    test: 2006
    qrels: ../data/trecvid/feature.qrels.tv06
    numbers:
      Sports: 1
      Weather: 3
      Office: 5
      Meeting: 6
      Desert: 10
      Mountain: 12
      Waterscape_Waterfront: 17
      Corporate-Leader: 22
      Police_Security: 23
      Military: 24
      Animal: 26
      Computer_TV-screen: 27
      Flag-US: 28
      Airplane: 29
      Car: 30
      Truck: 32
      People-Marching: 35
      Explosion_Fire: 36
      Maps: 38
      Charts: 39

concepts:
  folds: 5
  negatives: 0.2
  min_positives: 11
  fusion: paper
  depth: 2000 # AP for 2005; infAP for 2006, whose qrels judge a sample of the pool
