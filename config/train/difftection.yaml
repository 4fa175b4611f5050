# indoor3d train config/train/difftection.yaml --data-root datasets --out runs/difftection --stage NAME
# 3DiffTection on Stable Diffusion 1.5: every experiment of the paper is a stage. Train `geometric` first.
# Score a detector on the *_test.json beside its data, with --ensemble where the paper uses it. `pass_size` only
# bounds the memory: raise it on a large GPU, with --set pass_size=16.
#
# The paper leaves these unstated, so they are choices made here, and no stage has been run to its end:
# - the version of Stable Diffusion, the timestep and layers of the features, the neck, and the warp's sampling;
# - the geometric stage's steps, batch and rate, beyond "the same recipe as Diffusers", and which 40,000 frames it saw;
# - how overlap is measured. Its "less than 30%" is taken as "at least", as the warp has nothing to copy otherwise;
# - the detectors' whole schedule. This is Cube R-CNN's published indoor one, also for the semantic ControlNet;
# - whether the detectors train on the validation split too (Cube R-CNN's do), and which labels the few are;
# - the resolution of the cross-data-set experiment, and its classes: these are the 38 that Omni3D scores indoors.
notes: >-
  Needs the frozen Stable Diffusion 1.5, and its ControlNets began as copies of that model's encoder, so the
  CreativeML OpenRAIL-M licence applies. So do the terms of the data sets that it was trained on.
stages:
  geometric:
    architecture: geometric-controlnet
    start_from: &base stable-diffusion-v1-5/stable-diffusion-v1-5
    model:
      backbone: {resolution: 256}
    data:
      - {dataset: ARKitScenes/3dod/Training, most_frames: 40000}
    optimiser:
      {name: adamw, learning_rate: 1.0e-5, weight_decay: 0.01, max_gradient_norm: 1, warm_up_steps: 1, decay_share: 0}
    steps: 50000
    batch: 4

  # Table 1, and the last rows of table 2.
  detector-256: &detector
    architecture: cube-rcnn
    start_from: geometric
    model:
      classes: &arkit-classes
        [bathtub, bed, cabinet, chair, machine, oven, refrigerator, shelves, sink, sofa, stove, table, television, toilet]
      backbone: {resolution: 256, semantic: true}
    data:
      - dataset: &arkit [Omni3D/ARKitScenes_train.json, Omni3D/ARKitScenes_val.json]
    repeat_below: 0.1
    augmentation: {mirror: 0.5, tilt: 0, without_gravity: 1}
    optimiser:
      name: sgd
      learning_rate: 0.08
      weight_decay: 1.0e-4
      warm_up_steps: 3625
      decay_share: 0
      drops: [0.6, 0.8]
      max_gradient_norm: null
    steps: 116000
    batch: 128
    pass_size: 4
    score_threshold: 0.25
  detector-512:
    <<: *detector
    model: {classes: *arkit-classes, backbone: {resolution: 512, semantic: true}}

  # Table 2: the head alone, on the geometric ControlNet or on plain Stable Diffusion.
  head: &head
    <<: *detector
    model: {classes: *arkit-classes, backbone: {resolution: 256}}
  plain: &plain {<<: *head, start_from: *base}

  # Table 4: half and a tenth of the labels.
  detector-half: {<<: *detector, data: &half [{dataset: *arkit, share: 0.5}]}
  head-half: {<<: *head, data: *half}
  plain-half: {<<: *plain, data: *half}
  detector-tenth: {<<: *detector, data: &tenth [{dataset: *arkit, share: 0.1}]}
  head-tenth: {<<: *head, data: *tenth}
  plain-tenth: {<<: *plain, data: *tenth}

  # Table 3: other data sets, with the geometric ControlNet of ARKitScenes.
  detector-sunrgbd: &detector-sunrgbd
    <<: *detector
    model:
      classes: &indoor-classes
        [bathtub, bed, bicycle, bin, blinds, bookcase, books, bottle, box, cabinet, chair, clothes, counter, cup, curtain,
         desk, door, floor mat, lamp, laptop, machine, mirror, night stand, oven, picture, pillow, refrigerator, shelves,
         shoes, sink, sofa, stationery, stove, table, television, toilet, towel, window]
      backbone: {resolution: 256, semantic: true}
    data:
      - dataset: [Omni3D/SUNRGBD_train.json, Omni3D/SUNRGBD_val.json]
  head-sunrgbd: &head-sunrgbd
    <<: *detector-sunrgbd
    model: {classes: *indoor-classes, backbone: {resolution: 256}}
  plain-sunrgbd: {<<: *head-sunrgbd, start_from: *base}
  detector-indoor:
    <<: *detector-sunrgbd
    data: &indoor
      - dataset:
          - Omni3D/ARKitScenes_train.json
          - Omni3D/ARKitScenes_val.json
          - Omni3D/SUNRGBD_train.json
          - Omni3D/SUNRGBD_val.json
          - Omni3D/Hypersim_train.json
          - Omni3D/Hypersim_val.json
  head-indoor: {<<: *head-sunrgbd, data: *indoor}
  plain-indoor: {<<: *head-sunrgbd, data: *indoor, start_from: *base}
