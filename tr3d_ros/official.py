"""The official TR3D configurations, and checkpoints in Samsung's and MMDetection3D's layouts as our models."""

import re

from torch import Tensor

from indoor3d_core.errors import InputError
from indoor3d_core.models.model_file import ModelCard, ModelFile
from tr3d_ros.config import ARCHITECTURE, Tr3dConfig

DISPLAY_THRESHOLD = 0.3
"""What the authors suggest."""
IMAGE_PREFIX = "image_backbone."
"""Marks the tensors of an image backbone that is stored in the model file."""

# fmt: off
_SUNRGBD = {
    "bed": 1, "table": 1, "sofa": 1, "chair": 0, "toilet": 0, "desk": 1, "dresser": 0, "night_stand": 0,
    "bookshelf": 1, "bathtub": 0,
}
_SCANNET = {
    "cabinet": 0, "bed": 1, "chair": 0, "sofa": 1, "table": 1, "door": 0, "window": 1, "bookshelf": 1, "picture": 0,
    "counter": 1, "desk": 1, "curtain": 1, "refrigerator": 0, "showercurtrain": 0, "toilet": 0, "sink": 0,
    "bathtub": 1, "garbagebin": 0,
}
_S3DIS = {"table": 1, "chair": 0, "sofa": 1, "bookcase": 1, "board": 0}
# fmt: on

VARIANTS = {  # by the head's classes and box values
    (10, 8): {"classes": _SUNRGBD, "max_points": 100_000},
    (18, 6): {"classes": _SCANNET, "rotated": False},
    (5, 6): {"classes": _S3DIS, "rotated": False, "max_points": 100_000},
}

_UNUSED = re.compile(r"img_neck\.fpn_convs\.[123]\.|img_r(pn|oi)_head\.")
_RENAMES = (  # applied in turn
    (r"\.bn\.", "."),
    (r"^(head\.bbox_conv|bbox_head\.conv_reg)\.", "regress."),
    (r"^(head\.cls_conv|bbox_head\.conv_cls)\.", "classify."),
    (r"^(regress|classify)\.kernel", r"\1.weight"),
    (r"^backbone\.conv1\.", "stem."),
    (r"^backbone\.norm1\.", "stem.norm."),
    (r"^backbone\.layer(\d)\.", lambda found: f"layers.{int(found[1]) - 1}."),
    *((rf"^(layers\.\d\.\d)\.{old}\.", rf"\1.{new}.") for old, new in (
        ("conv1", "first"), ("norm1", "first.norm"), ("conv2", "second"), ("norm2", "second.norm"),
        (r"downsample\.0", "shortcut"), (r"downsample\.1", "shortcut.norm"),
    )),
    (r"^neck\.up_block_(\d)\.", lambda found: f"neck.up_block_{int(found[1]) - 1}."),
    (r"^neck\.(\w+)_block_(\d)\.0\.", r"neck.\2.\1."),
    (r"^neck\.(\w+)_block_(\d)\.1\.", r"neck.\2.\1.norm."),
    (r"^conv\.0\.kernel", "fusion.projection"),
    (r"^conv\.1\.", "fusion.norm."),
    (r"^img_backbone\.", IMAGE_PREFIX),
    (r"^img_neck\.lateral_convs\.(\d)\.conv\.", IMAGE_PREFIX + r"laterals.\1."),
    (r"^img_neck\.fpn_convs\.0\.conv\.", IMAGE_PREFIX + "output."),
)  # fmt: skip


def our_key(official_key: str) -> str:
    for pattern, replacement in _RENAMES:
        official_key = re.sub(pattern, replacement, official_key)  # type: ignore[call-overload]
    return official_key


def _our_shape(key: str, tensor: Tensor) -> Tensor:
    if key.startswith(("regress.", "classify.")):
        return tensor.t() if key.endswith("weight") else tensor.flatten()
    return tensor.flatten(0, 1) if key.endswith("kernel") and tensor.ndim == 3 else tensor


def convert_checkpoint(state: dict[str, Tensor], origin: str) -> ModelFile:
    """Recognise the variant by its keys and the head's shapes, and rename the tensors."""
    renamed = {our_key(key): tensor for key, tensor in state.items() if not _UNUSED.match(key)}
    weights = {key: _our_shape(key, tensor) for key, tensor in renamed.items()}
    if not {"classify.bias", "regress.bias"} <= weights.keys():
        raise InputError(f"{origin} is a checkpoint, but not of TR3D: it has no TR3D head. See `indoor3d models`.")
    head = (len(weights["classify.bias"]), len(weights["regress.bias"]))
    if head not in VARIANTS:
        raise InputError(
            f"{origin} has {head[0]} classes and {head[1]} box values, which is none of the official "
            "SUN RGB-D (10, 8), ScanNet (18, 6) and S3DIS (5, 6) models, so its class names are unknown."
        )
    fused = any(key.startswith(IMAGE_PREFIX) for key in weights)
    config = Tr3dConfig.model_validate(
        VARIANTS[head]
        | {"image_backbone": "resnet50-fpn" if fused else None}
        | {"nearest_box_only": not any(key.startswith("bbox_head.") for key in state)}
    )
    card = ModelCard(
        architecture=ARCHITECTURE,
        config=config.model_dump(),
        thresholds=dict.fromkeys(config.classes, DISPLAY_THRESHOLD),
        notes="Converted from an official TR3D checkpoint, whose terms still apply.",
    )
    return ModelFile(card, weights)
