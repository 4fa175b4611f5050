<!-- The package.xml of each package that build_messages.sh makes. -->
<package format="3">
  <name>@PACKAGE@</name>
  <version>0.0.0</version>
  <description>The messages of @PACKAGE@ that indoor3d uses, for machines without ROS 2.</description>
  <maintainer email="nobody@example.com">indoor3d</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <depend>geometry_msgs</depend>
  <depend>std_msgs</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
