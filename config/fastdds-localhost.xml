<?xml version="1.0" encoding="UTF-8"?>
<!--
fastdds.xml for Humble with ROS_LOCALHOST_ONLY=1, which adds its own transport for loopback. It would
leave that file's transport for the network open.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>frames</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="recall" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>frames</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
