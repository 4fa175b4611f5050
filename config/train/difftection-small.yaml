# indoor3d train config/train/difftection-small.yaml --out runs/difftection-small
# All of 3DiffTection in miniature, from nothing. tools/ablate_difftection.py scores the stages.
data:
  - rendered: {frames: 30000, seed: 30, colour: true, walks: true}
batch: 16
optimiser: {learning_rate: 2.0e-3, max_gradient_norm: 1}
notes: >-
  Trained on rendered rooms alone. Their furniture and textures are in part from Sweet Home 3D's libraries
  (CC0 and CC BY), whose makers are credited in indoor3d's docs/credits.md.
stages:
  autoencoder:
    architecture: autoencoder
    model:
      resolution: 128
      crop: 64
      network:
        block_out_channels: [8, 16, 32, 64]
        down_block_types: [DownEncoderBlock2D, DownEncoderBlock2D, DownEncoderBlock2D, DownEncoderBlock2D]
        up_block_types: [UpDecoderBlock2D, UpDecoderBlock2D, UpDecoderBlock2D, UpDecoderBlock2D]
        latent_channels: 8
        norm_num_groups: 4
        mid_block_add_attention: false
    steps: 3000
  base:
    architecture: denoiser
    start_from: autoencoder
    model:
      resolution: 128
      network:
        in_channels: 8
        out_channels: 8
        block_out_channels: [64, 96, 128]
        down_block_types: [DownBlock2D, DownBlock2D, DownBlock2D]
        up_block_types: [UpBlock2D, UpBlock2D, UpBlock2D]
        layers_per_block: 1
        norm_num_groups: 8
        cross_attention_dim: 16
        attention_head_dim: 4
    steps: 6000
  geometric:
    architecture: geometric-controlnet
    start_from: base
    model:
      backbone: {resolution: 128, timestep: 100, geometric: {samples: 12, depth_range: [1, 8], reads: source}}
    steps: 3000
  unwarped:  # for comparison only
    architecture: geometric-controlnet
    start_from: base
    model:
      backbone: {resolution: 128, timestep: 100, geometric: {warped_blocks: 0, reads: source}}
    steps: 3000
  frozen-detector: &detector
    architecture: cube-rcnn
    start_from: base
    model: &model
      classes: [bed, table, sofa, chair, toilet, desk, dresser, night_stand, bookshelf, bathtub]
      backbone: {resolution: 128, timestep: 100, width: 64, extra_level: false}
      head:
        anchor_sizes: [[20], [40], [80]]
        candidates: 600
        proposals: 64
        sampled_anchors: 64
        sampled_regions: 32
        bins: 4
        width: 256
        region_cues: true
    steps: 3500
  geometric-detector:
    <<: *detector
    start_from: geometric
  semantic-detector:
    <<: *detector
    start_from: geometric
    model:
      <<: *model
      backbone: {resolution: 128, timestep: 100, width: 64, extra_level: false, semantic: true}
