# indoor3d train config/train/fine-tune-mono.yaml --data FRAMES --out my-mono.safetensors
# docs/own-building.md has the whole route.
start_from: mono-lite
label_classes: add
data:
  - {folders: my_frames, weight: 0.7}  # --data replaces this
  # A few hundred frames are soon learnt by heart. Rendered rooms keep the classes that they lack.
  - {rendered: {frames: 1000, seed: 21, colour: true, furniture: false, varied_cameras: true}, weight: 0.3}
# A mirrored map of cached features is not that of the mirrored picture.
augmentation: {feature_noise: 0.3, mirror: 0}
steps: 600
batch: 10
score_threshold: 0.4
optimiser: {learning_rate: 1.0e-3, warm_up_steps: 30}
notes: Fine-tuned on further frames, whose own terms apply too.
