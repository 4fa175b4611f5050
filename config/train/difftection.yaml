# indoor3d train config/train/difftection.yaml --out runs/difftection
# 3DiffTection on Stable Diffusion 1.5, with the classes that the paper scores on ARKitScenes.
# Put frame folders at the two paths below, or give each stage its own with --stage and --data.
# The paper states no schedule for the detectors. Theirs here is a guess that has never been run to its end.
notes: >-
  Needs the frozen Stable Diffusion 1.5, and its ControlNets began as copies of that model's encoder, so the
  CreativeML OpenRAIL-M licence applies.
stages:
  geometric:
    architecture: geometric-controlnet
    start_from: stable-diffusion-v1-5/stable-diffusion-v1-5
    model:
      backbone: {resolution: 256}
    data:
      - folders: ../../data/posed
    # The ControlNet example of diffusers, at a rate that stays constant until the last hundredth.
    optimiser:
      {name: adamw, learning_rate: 1.0e-5, weight_decay: 0.01, max_gradient_norm: 1, warm_up_steps: 1, decay_share: 0.01}
    steps: 50000
    batch: 4
  detector-256: &detector
    architecture: cube-rcnn
    start_from: geometric
    model: &model
      classes: [bathtub, bed, cabinet, chair, machine, oven, refrigerator, shelves, sink, sofa, stove, table, television,
                toilet]
      backbone: {resolution: 256, semantic: true}
    data:
      - folders: ../../data/labelled
    optimiser: {name: adamw, learning_rate: 1.0e-4, weight_decay: 0.01, warm_up_steps: 1000, decay_share: 0.4}
    steps: 100000
    batch: 8
    score_threshold: 0.25
  detector-512:
    <<: *detector
    model:
      <<: *model
      backbone: {resolution: 512, semantic: true}
