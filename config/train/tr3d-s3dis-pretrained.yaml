# indoor3d train config/train/tr3d-s3dis-pretrained.yaml --data-root mmdetection3d/data --out tr3d-s3dis-pretrained.safetensors
# TR3D on S3DIS from ScanNet, as its authors configure it. Score it on s3dis/s3dis_infos_Area_5.pkl.
# It starts from the official file. For your own result of tr3d-scannet.yaml, give --start-from.
# Unstated: the seed, and what becomes of the classifier. Here table, chair and sofa keep their ScanNet weights.
start_from: tr3d-scannet
model:
  classes: {table: 1, chair: 0, sofa: 1, bookcase: 1, board: 0}
  max_points: 100000
  nearest_box_only: false  # the published model was trained with MMDetection3D's assigner
data:
  - dataset:
      - s3dis/s3dis_infos_Area_1.pkl
      - s3dis/s3dis_infos_Area_2.pkl
      - s3dis/s3dis_infos_Area_3.pkl
      - s3dis/s3dis_infos_Area_4.pkl
      - s3dis/s3dis_infos_Area_6.pkl
augmentation: {points: 100000, mirror: 0.5, mirror_y: 0.5, turn: 0, scale: 0.05, shift: 0, normal_shift: 0.1, tilt: 0}
epochs: 156  # the authors' 12, each of 13 passes
optimiser:
  name: adamw
  learning_rate: 1.0e-3
  weight_decay: 1.0e-3
  warm_up_steps: 1
  decay_share: 0
  drops: [0.666667, 0.916667]  # after 8 and 11 of the 12 epochs
  max_gradient_norm: 10
  backbone_rate: 0.1
batch: 16
class_balance: 0
notes: Fine-tuned on S3DIS, whose terms apply.
