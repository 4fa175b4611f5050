# indoor3d train config/train/tr3d-sunrgbd.yaml --data-root mmdetection3d/data --out tr3d-sunrgbd.safetensors
# TR3D on SUN RGB-D, as its authors configure it. Score it on sunrgbd/sunrgbd_infos_val.pkl.
# Unstated: the seed, and whether the clouds were prepared whole or with the converter's cap of 50,000 points.
model:
  classes: {bed: 1, table: 1, sofa: 1, chair: 0, toilet: 0, desk: 1, dresser: 0, night_stand: 0, bookshelf: 1, bathtub: 0}
  max_points: 100000
data:
  - dataset: sunrgbd/sunrgbd_infos_train.pkl
augmentation: {points: 100000, mirror: 0.5, turn: 0.523599, scale: 0.15, shift: 0, normal_shift: 0.1, tilt: 0}
epochs: 60  # the authors' 12, each of 5 passes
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
notes: Trained on SUN RGB-D, whose terms apply.
