# @package _global_
# python -m socialml.run experiment=efat_ablation
# EFAT with and without its external factors, on the two data sets of the paper's figure 4.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: efat,efat_gat
      data: twitter_cascades,douban
      data.split: random
      data.fold: 1,2,3
