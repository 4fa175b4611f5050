# indoor3d train config/train/tr3d-lite.yaml --out tr3d-lite.safetensors
model:
  classes: {
    bed: 1, table: 1, sofa: 1, chair: 0, toilet: 0, desk: 1, dresser: 0, night_stand: 0, bookshelf: 1, bathtub: 0,
    cabinet: 0, counter: 1, door: 0, refrigerator: 0, sink: 0, stove: 0, television: 0, bin: 0
  }
  voxel_size: 0.05
  point_features: geometry
  ray_spacing: 0.006
  stem_width: 32
  halvings: 0  # layers at 10, 20, 40 and 80 cm; heads at 20 and 40 cm
  widths: [32, 64, 128, 128]
  blocks: [1, 2, 2, 1]
  head_width: 64
  generative: false
  nearest_box_only: false
  centre_penalty: euclidean
  mirror_twin: true
  candidates: 400
  candidate_share: 0.05
  nms_iou: 0.25
  merge_boxes: true
  tolerates_bfloat16: true
data:
  - {rendered: {frames: 120000, seed: 10}, weight: 0.985}
  - {rendered: {frames: 2400, seed: 11, scans: true}, weight: 0.015}
augmentation: {as_scan: 0.15}
steps: 13500
batch: 16
average_steps: 1000
# Depth alone hardly tells a refrigerator or a stove from other boxes, hence their high thresholds.
class_thresholds: {
  bed: 0.45, table: 0.45, sofa: 0.5, chair: 0.4, toilet: 0.4, desk: 0.45, dresser: 0.5, night_stand: 0.45, bookshelf: 0.55,
  bathtub: 0.45, cabinet: 0.45, counter: 0.45, door: 0.45, refrigerator: 0.7, sink: 0.5, stove: 0.7, television: 0.62, bin: 0.5
}
optimiser: {learning_rate: 2.5e-3}
notes: >-
  Trained on rendered rooms alone. Their furniture and textures are in part from Sweet Home 3D's libraries
  (CC0 and CC BY), whose makers are credited in indoor3d's docs/credits.md.
