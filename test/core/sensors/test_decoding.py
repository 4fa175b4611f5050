import array
import struct
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from core.sensors.scenes import messages, room, rvl
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from indoor3d_core.errors import InputError
from indoor3d_core.sensors.calibration import camera_from_info, is_rectified
from indoor3d_core.sensors.clouds import decode_cloud
from indoor3d_core.sensors.images import decode_colour, decode_depth

quick = settings(max_examples=40, deadline=None, derandomize=True)
depths = arrays(np.uint16, st.tuples(st.integers(1, 6), st.integers(1, 6)))
ORANGE = np.full((4, 6, 3), (250, 120, 10), np.uint8)


def image(pixels, encoding, padding=0, big=False):
    rows = [row.astype(row.dtype.newbyteorder(">" if big else "<")).tobytes() + b"\xff" * padding for row in pixels]
    height, width = pixels.shape[:2]
    data = array.array("B", b"".join(rows))
    return SimpleNamespace(
        height=height, width=width, encoding=encoding, is_bigendian=big, step=len(rows[0]), data=data
    )


def compressed(format, data):
    return SimpleNamespace(format=format, data=array.array("B", data))


def png(pixels):
    return cv2.imencode(".png", pixels)[1].tobytes()


@quick
@given(depths, st.sampled_from(["16UC1", "mono16", "32FC1"]), st.integers(0, 5), st.booleans())
def test_depth_is_metres_in_any_layout(millimetres, encoding, padding, big):
    pixels = (millimetres / 1000).astype(np.float32) if encoding == "32FC1" else millimetres
    metres = decode_depth(image(pixels, encoding, padding, big))
    assert metres.dtype == np.float32
    np.testing.assert_allclose(metres, millimetres / 1000, rtol=1e-6)


@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [
        ("rgb8", ORANGE),
        ("bgr8", ORANGE[..., ::-1]),
        ("8UC3", ORANGE[..., ::-1]),
        ("rgba8", ORANGE[..., [0, 1, 2, 0]]),
        ("bgra8", ORANGE[..., [2, 1, 0, 0]]),
        ("bgr16", ORANGE[..., ::-1].astype(np.uint16) * 257),
        ("bayer_rggb8", np.tile(np.uint8([[250, 120], [120, 10]]), (2, 3))),
        ("bayer_grbg8", np.tile(np.uint8([[120, 250], [10, 120]]), (2, 3))),
        ("yuv422", np.tile(np.uint8([[59, 142], [193, 142]]), (4, 3, 1))),
        ("yuv422_yuy2", np.tile(np.uint8([[142, 59], [142, 193]]), (4, 3, 1))),
    ],
)
def test_colour_is_rgb_in_any_encoding(encoding, pixels):
    np.testing.assert_allclose(decode_colour(image(pixels, encoding, padding=3)), ORANGE.astype(int), atol=3)


@pytest.mark.parametrize("format", ["png", "rgb8; png compressed bgr8", "bgr8; png compressed "])
def test_compressed_colour(format):
    assert np.array_equal(decode_colour(compressed(format, png(ORANGE[..., ::-1]))), ORANGE)


def test_compressed_depth_in_millimetres_and_as_inverse_depth():
    data = struct.pack("<iff", 0, 10100.0, -1009.0) + png(np.uint16([[0, 4041]]))
    np.testing.assert_allclose(decode_depth(compressed("16UC1; compressedDepth png", data)), [[0, 4.041]], rtol=1e-6)
    np.testing.assert_allclose(decode_depth(compressed("32FC1; compressedDepth", data)), [[0, 2]])


@quick
@given(depths)
def test_rvl_depth(millimetres):
    format, data = "16UC1; compressedDepth rvl", bytes(12) + rvl(millimetres)
    np.testing.assert_allclose(decode_depth(compressed(format, data)), millimetres / 1000, rtol=1e-6)
    with pytest.raises(InputError, match="cut or damaged"):
        decode_depth(compressed(format, data[:-4]))


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (image(ORANGE[..., 0], "mono8"), "'mono8'.*16UC1"),
        (compressed("16UC1; jpeg compressed", png(ORANGE[..., 0])), "uint8"),
        (compressed("16UC1; compressedDepth", b"short"), "not a whole"),
        (SimpleNamespace(**vars(image(np.ones((4, 4), np.uint16), "16UC1")) | {"height": 5}), "32 bytes"),
    ],
)
def test_bad_depth_is_refused(message, cause):
    with pytest.raises(InputError, match=cause):
        decode_depth(message)


def cloud(fields, data, width, height, step, row_step, big=False):
    table = [SimpleNamespace(name=name, offset=offset, datatype=kind, count=1) for name, offset, kind in fields]
    return SimpleNamespace(
        fields=table, data=data, width=width, height=height, point_step=step, row_step=row_step, is_bigendian=big
    )


@quick
@given(st.permutations(["x", "y", "z", "rgb"]), st.integers(0, 5), st.integers(0, 5), st.booleans(), st.booleans())
def test_a_cloud_follows_its_field_table(names, gap, padding, big, doubles):
    rng = np.random.default_rng(0)
    xyz, rgb = rng.normal(size=(6, 3)).astype(np.float32), rng.integers(128, 256, (6, 3))
    step, order = 32 + gap, ">" if big else "<"
    data = bytearray(2 * (3 * step + padding))
    for point in range(6):
        values = dict(zip("xyz", xyz[point], strict=True), rgb=255 << 24 | int(rgb[point] @ (65536, 256, 1)))
        for slot, name in enumerate(names):
            code = "I" if name == "rgb" else "d" if doubles else "f"
            struct.pack_into(order + code, data, point * step + point // 3 * padding + 8 * slot + gap, values[name])
    fields = [(name, 8 * slot + gap, 8 if doubles and name != "rgb" else 7) for slot, name in enumerate(names)]
    decoded = decode_cloud(cloud(fields, data, 3, 2, step, 3 * step + padding if padding else 0, big))
    assert np.array_equal(decoded.xyz, xyz)
    assert np.array_equal(decoded.rgb, rgb)


@pytest.mark.parametrize(
    ("fields", "size", "cause"),
    [
        ([("x", 0, 7), ("y", 4, 7)], 24, "x, y and z"),
        ([("x", 0, 7), ("y", 4, 7), ("z", 10, 7)], 24, "point_step"),
        ([("x", 0, 7), ("y", 4, 7), ("z", 8, 7)], 20, "20 bytes"),
    ],
)
def test_bad_clouds_are_refused(fields, size, cause):
    with pytest.raises(InputError, match=cause):
        decode_cloud(cloud(fields, bytes(size), 2, 1, 12, 24))


INFO = replace(
    messages(room())["camera_info"],
    width=640,
    height=480,
    k=np.array([500.0, 0, 319.5, 0, 500, 239.5, 0, 0, 1]),
    p=np.array([450.0, 0, 310, 0, 0, 450, 230, 0, 0, 0, 1, 0]),
    d=np.array([0.1, 0, 0, 0, 0, 0.2, 0, 0]),
)


@pytest.mark.parametrize(
    ("topic", "rectified"),
    [
        ("/camera/depth/image_rect_raw", True),
        ("/zed/depth/depth_registered", True),
        ("/camera/aligned_depth_to_color/image_raw", False),
        ("/direct/image", False),
    ],
)
def test_the_topic_chooses_between_k_and_p(topic, rectified):
    camera = camera_from_info(INFO, 640, 480, is_rectified(topic), pytest.fail)
    assert (camera.fx, len(camera.distortion)) == ((450, 0) if rectified else (500, 8))


def test_binning_and_region_of_interest():
    roi = replace(INFO.roi, x_offset=100, y_offset=40, width=400, height=400)
    camera = camera_from_info(replace(INFO, binning_x=2, binning_y=2, roi=roi), 200, 200, False, pytest.fail)
    assert (camera.fx, camera.cx, camera.cy) == (250, 109.5, 99.5)


def test_another_size_is_scaled_with_a_remark():
    remarks = []
    assert camera_from_info(INFO, 320, 240, False, remarks.append).fx == 250
    assert "320x240" in remarks[0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"k": np.zeros(9)}, "not calibrated"),
        ({"k": np.full(9, np.nan)}, "not calibrated"),
        ({"width": 848}, "another shape"),
        ({"distortion_model": "omni"}, "'omni'"),
    ],
)
def test_bad_calibrations_are_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        camera_from_info(replace(INFO, **change), 640, 480, False, pytest.fail)
