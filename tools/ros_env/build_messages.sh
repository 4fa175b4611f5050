#!/bin/bash
# usage: build_messages.sh VENV
# vision_msgs and tf2_msgs have no wheels. This builds the messages we use into VENV, with upstream's fields,
# so that they are the same types on the wire.
set -euo pipefail
here=$(dirname "$(realpath "$0")") venv=$(realpath "$1") work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export PATH=$venv/bin:$PATH AMENT_PREFIX_PATH=$venv

message() {
    mkdir -p "$work/$1/msg"
    printf '%s\n' "${@:3}" > "$work/$1/msg/$2.msg"
}
header='std_msgs/Header header'
message tf2_msgs TFMessage 'geometry_msgs/TransformStamped[] transforms'
message vision_msgs BoundingBox3D 'geometry_msgs/Pose center' 'geometry_msgs/Vector3 size'
message vision_msgs Detection3D "$header" 'ObjectHypothesisWithPose[] results' 'BoundingBox3D bbox' 'string id'
message vision_msgs Detection3DArray "$header" 'Detection3D[] detections'
message vision_msgs LabelInfo "$header" 'VisionClass[] class_map' 'float32 threshold'
message vision_msgs ObjectHypothesis 'string class_id' 'float64 score'
message vision_msgs ObjectHypothesisWithPose 'ObjectHypothesis hypothesis' 'geometry_msgs/PoseWithCovariance pose'
message vision_msgs VisionClass 'uint16 class_id' 'string class_name'
message vision_msgs VisionInfo "$header" 'string method' 'string database_location' 'int32 database_version'

# The wheels' CMake files name folders of the machine that built them.
include=$(python -c 'import sysconfig; print(sysconfig.get_path("include"))')
sed -i -E "s#/opt/python/[^/]+/include/python3[.0-9]+#$include#; s#/opt/python/[^/]+/lib/#$venv/lib/#" \
    "$venv"/share/*/cmake/*generator_pyExport.cmake

for package in tf2_msgs vision_msgs; do
    cp "$here/messages.cmake" "$work/$package/CMakeLists.txt"
    sed "s/@PACKAGE@/$package/" "$here/messages.xml" > "$work/$package/package.xml"
    {
        cmake -S "$work/$package" -B "$work/build/$package" -G Ninja -DPACKAGE="$package" -DBUILD_TESTING=OFF \
            -DCMAKE_PREFIX_PATH="$venv" -DCMAKE_INSTALL_PREFIX="$venv" -DPython3_EXECUTABLE="$venv/bin/python" &&
            cmake --build "$work/build/$package" --target install --parallel "$(nproc)"
    } > "$work/log" 2>&1 || { cat "$work/log" >&2; exit 1; }
done
