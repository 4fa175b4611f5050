# indoor3d train config/train/tr3d-scannet.yaml --data-root mmdetection3d/data --out tr3d-scannet.safetensors
# TR3D on ScanNet v2, as its authors configure it. Score it on scannet/scannet_infos_val.pkl.
# Prepare whole scenes, without the optional cap on points. Unstated: the seed.
model:
  classes:
    {cabinet: 0, bed: 1, chair: 0, sofa: 1, table: 1, door: 0, window: 1, bookshelf: 1, picture: 0, counter: 1, desk: 1,
     curtain: 1, refrigerator: 0, showercurtrain: 0, toilet: 0, sink: 0, bathtub: 1, garbagebin: 0}
  rotated: false
data:
  - dataset: scannet/scannet_infos_train.pkl
augmentation:
  {least_points: 0.33, mirror: 0.5, mirror_y: 0.5, turn: 0.02, scale: 0.1, shift: 0, normal_shift: 0.1, tilt: 0}
epochs: 180  # the authors' 12, each of 15 passes
optimiser:
  name: adamw
  learning_rate: 1.0e-3
  weight_decay: 1.0e-4
  warm_up_steps: 1
  decay_share: 0
  drops: [0.666667, 0.916667]  # after 8 and 11 of the 12 epochs
  max_gradient_norm: 10
batch: 16
class_balance: 0
notes: Trained on ScanNet, whose terms apply.
