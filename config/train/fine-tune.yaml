# indoor3d train config/train/fine-tune.yaml --data FRAMES --out my-model.safetensors
# For tr3d-ff-lite, or with --start-from for any other TR3D. docs/own-building.md has the whole route.
start_from: tr3d-ff-lite
label_classes: add
data:
  - {folders: my_frames, weight: 0.7}  # --data replaces this
  # A few hundred frames are soon learnt by heart. Rendered rooms keep the classes that they lack.
  - {rendered: {frames: 2000, seed: 10, furniture: false}, weight: 0.3}
# A drive shows few objects from few sides, so they are turned and scaled more than in the first training.
augmentation: {turn: 0.5, scale: 0.15, as_scan: 0.1, feature_noise: 0.3}
steps: 1800
batch: 10
score_threshold: 0.4
# At 1e-3 throughout, a few hundred real frames made the known classes worse.
optimiser: {learning_rate: 4.0e-4, backbone_rate: 0.25, warm_up_steps: 30}
average_steps: 600
notes: Fine-tuned on further frames, whose own terms apply too.
